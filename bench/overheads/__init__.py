"""What pk2cpp costs outside its kernels."""
