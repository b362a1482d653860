"""The options that several commands share."""

import argparse
import inspect
from argparse import ArgumentParser, Namespace
from typing import Any

from dpk._input.formats import FORMATS
from dpk._kernels import COUNTING_KERNELS
from dpk._kernels.smoothed import SmoothedKernel
from dpk._kernels.tree_kernel import TreeKernel


class _Once(argparse.Action):
    """Stores an option's value, and refuses a second, which would silently replace it."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option: Any = None) -> None:
        if getattr(namespace, self.dest) is not None:
            parser.error(f"{option} is given twice")
        setattr(namespace, self.dest, values)


def _kernel_parameters() -> dict[str, dict[str, inspect.Parameter]]:
    """Return each parameter of any kernel, as each kernel that has it declares it."""
    found: dict[str, dict[str, inspect.Parameter]] = {}
    for short_name, kernel_class in COUNTING_KERNELS.items():
        for name, parameter in inspect.signature(kernel_class.__init__).parameters.items():
            if name not in ("self", "normalize"):
                found.setdefault(name, {})[short_name] = parameter
    return found


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def add_kernel_options(parser: ArgumentParser, *, normalize: bool) -> None:
    add = parser.add_argument_group("kernel (the manual defines each parameter)").add_argument
    add("--kernel", choices=COUNTING_KERNELS, help="default: dpk")
    for name, uses in _kernel_parameters().items():
        declared = next(iter(uses.values()))
        if declared.annotation is bool:
            add(_flag(name), action="store_true", default=None, help=f"for {', '.join(uses)}")
            continue
        kind = int if declared.default is None else type(declared.default)
        defaults = ", ".join(f"{use.default} for {kernel}" for kernel, use in uses.items())
        add(_flag(name), type=kind, metavar=kind.__name__.upper(), help=f"default: {defaults}")
    add(
        "--normalize",
        action=argparse.BooleanOptionalAction,
        default=normalize,
        help=f"give scores from 0 to 1; {'on' if normalize else 'off'} unless given",
    )
    add("--vectors", metavar="FILE", help="smooth dpk, sst or ptk with word2vec or GloVe vectors")
    add("--power", type=int, metavar="INT", help="of two vectors' cosine; default: 2")
    add("--threads", type=int, metavar="N", help="default: all cores")


def given_kernel_options(arguments: Namespace) -> list[str]:
    names = ["kernel", "vectors", "power", *_kernel_parameters()]
    return [_flag(name) for name in names if getattr(arguments, name) is not None]


def make_kernel(arguments: Namespace) -> TreeKernel:
    short_name, given = arguments.kernel or "dpk", {"normalize": arguments.normalize}
    for name, uses in _kernel_parameters().items():
        if (value := getattr(arguments, name)) is not None:
            if short_name not in uses:
                raise ValueError(f"{_flag(name)} does not apply to --kernel {short_name}")
            given[name] = value
    kernel = COUNTING_KERNELS[short_name](**given)
    if arguments.vectors is None:
        if arguments.power is not None:
            raise ValueError("--power needs --vectors")
        return kernel
    if arguments.no_words:
        raise ValueError("--no-words leaves no word for --vectors")
    return SmoothedKernel(kernel, power=2 if arguments.power is None else arguments.power)


def add_file_options(parser: ArgumentParser) -> Any:
    add = parser.add_argument_group("input (a file may be compressed; - is standard input)")
    add.add_argument("--format", choices=FORMATS, help="default: the first lines decide")
    add.add_argument("--encoding", default="utf-8", help="default: utf-8")
    add.add_argument("--label", action=_Once, metavar="HEADER", help="a table's column of labels")
    return add.add_argument


def add_tree_options(parser: ArgumentParser) -> None:
    add = add_file_options(parser)
    add("--view", action=_Once, help="which tree of a row; for CoNLL-U grct, lct or loct")
    add("--words", choices=("form", "lemma"), default="form", help="for CoNLL-U; default: form")
    add("--tags", choices=("upos", "xpos"), help="for CoNLL-U; default: those that the file has")
    add(
        "--clean",
        action="store_true",
        help="drop function tags, traces and the wrapping root of constituency trees",
    )
    add("--no-words", action="store_true", help="compare structure alone")
