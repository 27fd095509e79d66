# print and printf give in a kernel what they give on the host.
import pykokkos as pk


@pk.workunit
def report(i, count, wide, x):
    print("plain", count, wide, x, count > 2)
    print(x / 3, x * 1e20, x / 1e7, float(count), sep=" | ", end=" <\n")
    print()
    print(f"{count:4d}|{count:<4}|{wide:x}|{x:.2f}|{x:10.3e}|{{braces}} 100%")
    pk.printf("%d %5d %-5d| %+d %05d %x %ld\n", count, count, count, count, -count, 255, wide)
    printf("%f %.1lf %g %e %s %d%%\n", x, count, x, x, "text", x)


def main():
    for count in [2, 41]:
        print("before", count)
        pk.parallel_for(1, report, count=count, wide=2**53 + count, x=count - 4.375)
        pk.fence()
    pk.printf("%s has %d items at %6.2lf\n", "host", 3, 2.5)
    print("%-6s|%3d" % ("left", 7), f"{1234567.891:,.1f} {0.25:.0%} {'mid':^7}| {1e16} {1e-5}")


if __name__ == "__main__":
    main()
