"""Doing each step of compiling once.

numba optimises each function alone, then twice more with all that it calls, and makes machine code of the whole. Code
that lies five calls deep is so treated six times over, and only the outermost copy is ever run. This file leans on
numba's inner workings, so pyproject.toml allows only the series of numba that it has been tested with.
"""

import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import binding as llvm
from numba.core import cgutils
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.typed_passes import AnnotateTypes, NopythonRewrites
from numba.core.untyped_passes import InlineClosureLikes

_LONG = 30  # Blocks. To inline a longer function saves little, and has it optimised again.
_NEEDLESS = InlineClosureLikes, NopythonRewrites, AnnotateTypes  # For closures, arithmetic on arrays and debugging.


class _Library(JITCodeLibrary):  # type: ignore[misc]
    _final_module: Any

    def _optimize_functions(self, code: Any) -> None:
        code.data_layout = str(self.codegen.target_data)


class _Inner(_Library):
    """It only keeps its code, and a list of its callees, for the outermost caller."""

    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self.callees: list[Any] = []

    def add_linking_library(self, library: Any) -> None:
        self.callees.append(library)

    def _optimize_final_module(self) -> None:
        code = self._shared_module = self._final_module
        for function in code.functions:
            if function.linkage == llvm.Linkage.external and not function.is_declaration:
                function.linkage = llvm.Linkage.linkonce_odr
        filled_by_numba = (str(each) for each in code.global_variables if each.linkage == llvm.Linkage.common)
        self._final_module = llvm.parse_assembly("\n".join(filled_by_numba))


class _Outermost(_Library):
    def add_linking_library(self, library: Any) -> None:
        super().add_linking_library(library)
        for callee in dict.fromkeys(getattr(library, "callees", ())):
            self.add_linking_library(callee)

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr:
                function.linkage = llvm.Linkage.internal
                if len(list(function.blocks)) > _LONG:
                    function.add_function_attribute("noinline")
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_vectorization = True
        tuning.loop_unrolling = tuning.loop_interleaving = tuning.slp_vectorization = False  # Most loops are short.
        passes = llvm.create_pass_builder(self.codegen._tm, tuning)
        passes.getModulePassManager().run(self._final_module, passes)


class OuterCompiler(Compiler):  # type: ignore[misc]
    library_class: type[_Library] = _Outermost

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library_class(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)

    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [step for step in pipeline.passes if step[0] not in _NEEDLESS]
        pipeline.finalize()
        return [pipeline]


class InnerCompiler(OuterCompiler):
    library_class = _Inner


def call_by_address(function: Callable[..., Any], context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Generate a call to the machine code that `function` has of its own."""
    symbol = f"cdmix_{uuid.uuid4().hex}"
    bind = partial(_bind, symbol, function, signature.args)
    bind()
    context.active_code_library._reload_init.add(bind)  # numba runs these before it loads the caller from the disk.
    shape = context.call_conv.get_function_type(signature.return_type, signature.args)
    callee = cgutils.get_or_insert_function(builder.module, shape, symbol)
    status, answer = context.call_conv.call_function(builder, callee, signature.return_type, signature.args, values)
    with cgutils.if_unlikely(builder, status.is_error):
        context.call_conv.return_status_propagate(builder, status)
    return answer


def compiled_for(function: Any, types: tuple[Any, ...]) -> Any:
    function.dispatcher.compile(types)
    return function.dispatcher.overloads[types]


def _bind(symbol: str, function: Callable[..., Any], types: tuple[Any, ...]) -> None:
    found = compiled_for(function, types)
    llvm.add_symbol(symbol, found.library.get_pointer_to_function(found.fndesc.llvm_func_name))
