"""The one operation that the kernel spends its time in, written as vector instructions.

As a plain loop it takes two to three times as long: the total goes through memory for each image, and the
processor waits for each patient's weights in turn.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 64
_AHEAD = 24


@intrinsic  # type: ignore[untyped-decorator]
def add_rows(_: Any, total: Any, weights: Any, patients: Any, start: Any, end: Any, terms: Any) -> Any:
    """`total += terms[start:end] @ weights[patients[start:end]]`.

    `total` is float64 or, where `terms` is None and every term is 1, int32.
    """
    arrays = numba.uint8[:, ::1], numba.uint32[::1]
    plain = terms == numba.none
    ends = (numba.int32[::1], numba.none) if plain else (numba.float64[::1], numba.float64[::1])
    return numba.void(ends[0], *arrays, numba.intp, numba.intp, ends[1]), _emit


def _emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
    def array(position: int) -> Any:
        return context.make_array(signature.args[position])(context, builder, values[position])

    def row_of(index: Any) -> Any:
        patient = builder.load(builder.gep(patients.data, [index]))
        return builder.gep(rows, [builder.zext(patient, cgutils.intp_t)])

    plain, patients, flag = signature.args[5] == numba.none, array(2), cgutils.int32_t
    narrow, wide = (
        ir.VectorType(cgutils.int8_t, LANES),
        ir.VectorType(flag if plain else ir.DoubleType(), LANES),
    )
    total, rows = (builder.bitcast(array(n).data, kind.as_pointer()) for n, kind in enumerate((wide, narrow)))
    fetching = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
    prefetch = cgutils.get_or_insert_function(builder.module, fetching, "llvm.prefetch.p0")

    running = cgutils.alloca_once_value(builder, builder.load(total, align=4))
    with cgutils.for_range(builder, values[4], start=values[3]) as image:
        later = builder.add(image.index, cgutils.intp_t(_AHEAD))
        later = builder.select(builder.icmp_signed("<", later, patients.nitems), later, image.index)
        builder.call(prefetch, [builder.bitcast(row_of(later), cgutils.voidptr_t), flag(0), flag(3), flag(1)])
        row = builder.load(row_of(image.index), align=1)
        if plain:
            builder.store(builder.add(builder.load(running), builder.zext(row, wide)), running)
        else:
            term = builder.load(builder.gep(array(5).data, [image.index]))
            first = builder.insert_element(wide(None), term, flag(0))
            every = builder.shuffle_vector(first, first, ir.VectorType(flag, LANES)(None))
            builder.store(
                builder.fadd(builder.load(running), builder.fmul(every, builder.uitofp(row, wide))), running
            )
    builder.store(builder.load(running), total, align=4)
