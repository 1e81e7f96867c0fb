"""Passing cdmix's named tuples to compiled code by reference.

numba passes a tuple as all its parts, and an array has seven or more. A call with a workspace would so have hundreds of
arguments, which are slow to compile and slow to pass. Here it has one pointer. Compiled code reads such a tuple's
fields by name, and cannot unpack or index it.
"""

from hashlib import sha256
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, lower_getattr_generic, models, register_model, typeof_impl, unbox

_typeof_tuple = typeof_impl.dispatch(tuple)


class Reference(types.Type):  # type: ignore[misc]
    def __init__(self, record: Any) -> None:
        self.record, self.instance_class = record, record.instance_class
        # The name goes into every symbol, and the record's own runs to thousands of letters.
        super().__init__(f"{record.instance_class.__name__}_{sha256(record.name.encode()).hexdigest()[:12]}")

    @property
    def key(self) -> Any:
        return self.record


@typeof_impl.register(tuple)  # type: ignore[untyped-decorator]
def _typeof(value: tuple[Any, ...], context: Any) -> Any:
    record = _typeof_tuple(value, context)
    return Reference(record) if record is not None and type(value).__module__.startswith("cdmix.") else record


@register_model(Reference)
class _Pointer(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, reference: Reference) -> None:
        super().__init__(manager, reference, manager.lookup(reference.record).get_value_type().as_pointer())


@unbox(Reference)  # type: ignore[untyped-decorator]
def _unbox(reference: Reference, value: Any, call: Any) -> Any:
    """The fields lie on the stack for as long as the call from Python lasts."""
    builder, python = call.builder, call.pyapi
    fields = cgutils.alloca_once(builder, call.context.get_value_type(reference.record))
    for place, kind in enumerate(reference.record):
        item, field = python.tuple_getitem(value, place), cgutils.gep_inbounds(builder, fields, 0, place)
        if isinstance(kind, types.Array):  # Its type has just been checked, and numba's code to check it again is long.
            python.numba_array_adaptor(item, builder.bitcast(field, python.voidptr))
        else:
            builder.store(call.unbox(kind, item).value, field)
    return NativeValue(fields, python.c_api_error())


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = Reference

    def generic_resolve(self, reference: Reference, name: str) -> Any:
        return dict(zip(reference.record.fields, reference.record, strict=True)).get(name)


@lower_getattr_generic(Reference)  # type: ignore[untyped-decorator]
def _field(context: Any, builder: Any, reference: Reference, pointer: Any, name: str) -> Any:
    field = builder.load(cgutils.gep_inbounds(builder, pointer, 0, reference.record.fields.index(name)))
    field.set_metadata("invariant.load", builder.module.add_metadata([]))  # So that a loop reads it only once.
    return field
