# Names, strings and comments that mean something else in C++ stay names, strings and comments.
import pykokkos as Kokkos

EOF = 3
NULL = 4  # A macro */ in C, and a trigraph ??/
errno = 0.5


def template(this, double):
    """Ends a comment */ early, or opens one /* late, or a raw string )" too. \\"""
    return this * double + NULL


def exit(π, größe, 变量):
    return π + 2 * größe + 3 * 变量


@Kokkos.workunit
def main(int_, new, std, pk, KOKKOS_LAMBDA, Space):
    # This comment ends in a backslash \
    class_ = int_ + EOF
    __LINE__ = template(class_, new)  # #include <nothing> "unclosed
    _Pragma, assert_, M_PI, linux = 1, 2, 3, 4
    for register in range(2):
        signed = __LINE__ + register
        pk[int_] += signed * std + errno
    µ = exit(_Pragma, assert_, M_PI * linux)
    μ += KOKKOS_LAMBDA  # Python reads the micro sign and mu as one name.
    Space[int_] = µ + int_
    if int_ == 0:
        print('quote " apostrophe \' backslash \\ trigraph ??/ ??= percent %d %n {} */ /* //')
        print("tab\t, é, 变, 😀, \x41B, \1011, two\nlines", r"raw \n )\"")


def namespace():
    argc = Kokkos.View([3], float)
    argv = Kokkos.View([3], int)
    Kokkos.parallel_for('a "label" \\ */', 3, main, new=5, std=2, pk=argc, KOKKOS_LAMBDA=7, Space=argv)
    Kokkos.fence()
    print(argc, argv, "??) %s {0} \\")


if __name__ == "__main__":
    namespace()
