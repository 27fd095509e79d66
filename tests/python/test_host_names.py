"""Element types, annotations, decorators and the small host utilities."""

import subprocess
import sys
import typing

import numpy as np
import pytest

import pk2cpp as pk

SUBPACKAGES = {"dace", "interface", "polybench"}
UNSTARRED = {"argmin", "argsort", "max", "min", "sort"}
UNSTARRED |= {"inspect", "options", "profile", "Inspection", "KernelProfile", "Profile"}


def test_every_public_name_exists_and_is_documented(request):
    manual = (request.config.rootpath / "docs/python-api.md").read_text()
    families = ("atomic_", "View", "ScratchView")
    for name in pk.__all__:
        assert getattr(pk, name) is not None
        assert name.startswith(families) or name in manual, name
    assert not hasattr(pk, "no_such_name")
    assert {name for name in vars(pk) if name[0] != "_"} - set(
        pk.__all__
    ) <= SUBPACKAGES | UNSTARRED


def test_importing_loads_no_optional_part():
    code = "import sys, pk2cpp; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pk2cpp._interpreter", "pk2cpp.dace", "cupy", "torch"} & set(modules)


def test_pykokkos_module_paths():
    from pk2cpp.interface import View
    from pk2cpp.interface.data_types import int32

    assert View is pk.View and int32 is pk.int32 is pk.DataType.int32 is pk.DataType["int32"]


def test_casts_convert_as_kernels_do():
    assert (pk.int8(200), pk.uint8(-1), pk.int32(-2.9), pk.bool(0.5)) == (-56, 255, -2, True)
    assert type(pk.double(1)) is float and type(pk.float(1)) is np.float32
    assert np.zeros(1, pk.uint16).dtype == np.uint16
    product = pk.complex64(1, 2) * pk.complex64(3, -1)
    assert (product.real, product.imag) == (5, 5) and isinstance(product, pk.complex64)
    with pytest.raises(TypeError):
        pk.double(1, 2)


def test_annotations():
    assert pk.View2D[pk.double] is pk.View2D[pk.float64]
    assert repr(pk.Acc[int]) == "pk.Acc[int]"
    assert typing.get_args(pk.View1D[int] | None) == (pk.View1D[int], type(None))
    assert pk.ScratchView1D[int].shmem_size(3) == 16
    assert pk.ScratchView2D[pk.complex128].shmem_size(2, 3) == 104
    with pytest.raises(TypeError, match="element type"):
        pk.ScratchView1D.shmem_size(3)


def test_decorators_return_their_argument():
    def double(x):
        return 2 * x

    assert pk.function(double) is double
    assert pk.workunit(x=pk.ViewTypeInfo(trait=pk.Atomic))(double) is double
    with pytest.raises(TypeError, match="ViewTypeInfo"):
        pk.functor(x=pk.Atomic)


def test_printf_takes_c_formats(capsys):
    pk.printf("%5.2lf|%lld|%zu|%%ld|%s", 1.5, 2**40, 3, "all")
    assert capsys.readouterr().out == " 1.50|1099511627776|3|%ld|all"


def test_a_timer_waits_for_kernels(monkeypatch):
    events = []
    monkeypatch.setattr("pk2cpp._runtime.lifetime.fence", lambda: events.append("fence"))
    assert pk.Timer().seconds() >= 0
    assert events == ["fence", "fence"]


def test_an_extension_module_shares_the_running_kokkos():
    source = """
        #include <Python.h>
        PyMODINIT_FUNC PyInit_probe() {
          static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "probe"};
          PyObject* module = PyModule_Create(&definition);
          PyModule_AddIntConstant(module, "running", Kokkos::is_initialized());
          return module;
        }"""
    assert pk.compile_into_module(".", [source], "probe").running == 1
    with pytest.raises(pk.ToolchainError, match="my mistake") as failure:
        pk.compile_into_module(".", ["#error my mistake"], "probe")
    assert "bug in pk2cpp" not in str(failure.value)
