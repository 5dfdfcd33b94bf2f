"""CUDA for a machine that has none. docs/cluster.md says what this can show, and what it cannot.

A tensor on a card is a `CardTensor`, which keeps its values in a tensor on the host. To Python it
is on "cuda". To torch's C++ it is on "meta", the one other device that every build has, so nothing
needs to be registered, and the simulation ends without a trace.
"""

import fcntl
import os
import weakref
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import torch
from torch.nn import Parameter, UninitializedParameter
from torch.overrides import TorchFunctionMode
from torch.utils._mode_utils import no_dispatch
from torch.utils._python_dispatch import TorchDispatchMode

HOST, META = torch.device("cpu"), torch.device("meta")
INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}
# The host reads a value, or needs one to know the shape of the result.
WAITING = {"_local_scalar_dense", "equal", "nonzero", "masked_select", "bincount", "_unique2"}
FROM_DATA = {torch.tensor, torch.as_tensor, torch.Tensor.new_tensor}


def mapped(function, value):
    """`value` with each tensor replaced. It is several times as fast as torch's `tree_map`."""
    if isinstance(value, torch.Tensor):
        return function(value)
    if isinstance(value, list | tuple):
        return type(value)([mapped(function, it) for it in value])
    if isinstance(value, dict):
        return {key: mapped(function, it) for key, it in value.items()}
    return value


def tensors_in(value):
    found = []
    mapped(found.append, value)
    return found


class CardTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl
    device, is_cuda, is_meta = torch.device("cuda", 0), True, False

    def __new__(cls, stored):
        self = torch.Tensor._make_wrapper_subclass(
            cls, stored.shape, stored.stride(), stored.storage_offset(), None, stored.dtype,
            device=META,
        )  # fmt: skip
        self.stored = stored
        return self

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        raise RuntimeError("a simulated tensor was used outside its simulation")

    # With these two, `Module.to` keeps each parameter's identity, as it does for CUDA.
    def __tensor_flatten__(self):
        return ["stored"], None

    @staticmethod
    def __tensor_unflatten__(inner, *layout):
        return CardTensor(inner["stored"])

    def __repr__(self):
        return f"CardTensor({self.stored})"

    def tolist(self):
        return self.cpu().tolist()

    def numpy(self, *, force=False):
        if not force:
            raise TypeError("can't convert cuda:0 device type tensor to numpy")
        return self.detach().cpu().numpy()


class LazyOnCard(UninitializedParameter):
    def materialize(self, shape, device=None, dtype=None):
        values = torch.empty(shape, dtype=dtype or self.dtype, device="cuda")
        torch.utils.swap_tensors(self, Parameter(values, self.requires_grad))


class Names(TorchFunctionMode):
    """Turns "cuda" into "meta" in every call, before torch can object to it."""

    def __init__(self, machine):
        super().__init__()
        self.machine = machine

    def renamed(self, device):
        if not (isinstance(device, int) or str(device).startswith("cuda")):
            return device
        # All tensors say cuda:0, so only a name or a number can choose another card.
        named = torch.device("cuda", device) if isinstance(device, int) else torch.device(device)
        self.machine.open(None if device == CardTensor.device else named.index)
        return META

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if "device" in kwargs:
            kwargs["device"] = self.renamed(kwargs["device"])
        if function is torch.Tensor.cuda:
            return args[0].to(self.renamed("cuda"))
        if function is torch.Tensor.to and args[1:] and not isinstance(args[1], torch.Tensor):
            args = (args[0], self.renamed(args[1]), *args[2:])
            if args[1] == META and isinstance(args[0], UninitializedParameter):
                args[0].__class__ = LazyOnCard
                return args[0]
        elif function in FROM_DATA:  # on "meta" these would drop the data
            inherited = META if isinstance(args[0], CardTensor) else None
            if (kwargs.get("device") or inherited) == META:
                return function(*args, **kwargs | {"device": HOST}).to(META)
        return function(*args, **kwargs)


class Kernels(TorchDispatchMode):
    """Computes on the host, and refuses what CUDA would."""

    def __init__(self, machine):
        super().__init__()
        self.machine = machine

    @classmethod
    def _should_skip_dynamo(cls):
        return False  # else torch takes seconds to import its compiler

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        with torch._C.DisableTorchFunction():
            return self.compute(operation, args, kwargs or {})

    def compute(self, operation, args, kwargs):
        given, name = tensors_in((args, kwargs)), operation.overloadpacket.__name__
        on_host = [it for it in given if not isinstance(it, CardTensor)]
        reads_card, target = len(on_host) < len(given), kwargs.get("device")
        ends_on_card = reads_card if target is None else target == META
        if not (reads_card or ends_on_card):
            return operation(*args, **kwargs)
        if name == "copy_":
            ends_on_card = isinstance(args[0], CardTensor)
        elif reads_card:
            require_one_device(operation, args, on_host)
        if name == "_fused_adamw_":
            require_fusable(args, on_host)

        def unwrapped(tensor):
            return tensor.stored if isinstance(tensor, CardTensor) else tensor

        bare = mapped(unwrapped, (args, kwargs | ({"device": HOST} if target else {})))
        graph = self.machine.capturing
        if graph and not (operation.is_view or torch.Tag.inplace_view in operation.tags):
            masks = name in INDEXING and any(it.dtype == torch.bool for it in tensors_in(args[1]))
            copies = on_host and name in ("copy_", "_to_copy", *INDEXING)
            if name in WAITING or masks or copies or not ends_on_card:
                raise RuntimeError(f"{name}: operation not permitted when stream is capturing")
            result = graph.record(operation, bare, on_host)
        else:
            result = operation(*bare[0], **bare[1])
        if torch.Tag.inplace_view in operation.tags:
            with no_dispatch():
                operation(*args, **kwargs)
        if not ends_on_card:
            return result
        changed = {id(unwrapped(it)): it for it in given if operation._schema.is_mutable}
        return mapped(lambda it: changed[id(it)] if id(it) in changed else CardTensor(it), result)


def require_one_device(operation, args, on_host):
    """The host may give a card single numbers and indices, and gets nothing back but by a copy."""
    allowed = tensors_in(args[1]) if operation.overloadpacket.__name__ in INDEXING else []
    written = args[0] if operation._schema.is_mutable else None
    for tensor in on_host:
        if tensor is written or (tensor.dim() and not any(tensor is it for it in allowed)):
            raise RuntimeError(f"{operation}: Expected all tensors to be on the same device")


def require_fusable(args, on_host):
    def layout(tensor):
        return [step for step, size in zip(tensor.stride(), tensor.shape, strict=True) if size > 1]

    mixed = len({it.dtype for it in tensors_in(args[:4])}) > 1
    unlike = any(layout(it) != layout(row[0]) for row in zip(*args[:4], strict=True) for it in row)
    if mixed or unlike or any(it is step for it in on_host for step in args[5]):
        raise RuntimeError("params, grads and moments must have same dtype, device, and layout")


class Graph:
    """The kernels of a capture with their very memory. A replay runs no Python of the step."""

    def __init__(self, machine):
        self.machine, self.kernels, self.memory, self.spoilt = machine, [], {}, False

    def record(self, operation, arguments, on_host):
        def fixed(tensor):  # a number on the host keeps the value that it has now
            return tensor.clone() if any(tensor is it for it in on_host) else tensor.detach()

        for tensor in tensors_in(arguments):
            memory = tensor.untyped_storage()
            if memory.data_ptr() not in self.memory:
                self.memory[memory.data_ptr()] = memory, memory.clone()
        kept = mapped(fixed, arguments)
        result = operation(*arguments[0], **arguments[1])
        self.kernels.append((operation, *kept, [it.detach() for it in tensors_in(result)]))
        return result

    @contextmanager
    def capture(self, stream):
        self.machine.capturing = self
        try:
            yield
        finally:
            self.machine.capturing = None
            for memory, before in self.memory.values():  # a capture changes nothing
                memory.copy_(before)
        if self.spoilt:
            raise RuntimeError("operation failed due to a previous error during capture")
        self.machine.graphs.add(self)

    def replay(self):
        assert self.kernels, "there is no capture to replay"
        self.machine.replays += 1
        with no_dispatch(), torch._C.DisableTorchFunction(), torch.no_grad():
            for operation, args, kwargs, results in self.kernels:
                for old, new in zip(results, tensors_in(operation(*args, **kwargs)), strict=True):
                    if old.data_ptr() != new.data_ptr():
                        old.copy_(new)

    def reset(self):
        if self.kernels and self.machine.capturing:
            self.machine.capturing.spoilt = True
        self.kernels, self.memory = [], {}
        self.machine.graphs.discard(self)

    __del__ = reset


class Machine:
    """Its cards are "shared", "exclusive", "old" (for this build of torch) or "broken".

    Processes meet in `folder`, where each context leaves a file CARD-PID.context.
    """

    def __init__(self, folder, cards=("shared",)):
        self.folder, self.cards, self.current, self.contexts = Path(folder), cards, 0, {}
        self.capturing, self.graphs, self.replays = None, weakref.WeakSet(), 0

    def open(self, card=None):
        card = self.current if card is None else card
        if card in self.contexts:
            return
        if self.cards[card] in ("old", "broken"):
            raise RuntimeError(f"CUDA error: this card is {self.cards[card]}\nSome advice")
        with ExitStack() as context:
            if self.cards[card] == "exclusive":
                file = context.enter_context((self.folder / f"{card}.owner").open("w"))
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    message = "CUDA error: CUDA-capable device(s) is/are busy or unavailable"
                    raise RuntimeError(message) from None
            self.contexts[card] = context.pop_all()
        (self.folder / f"{card}-{os.getpid()}.context").touch()

    def set_device(self, card):
        self.open(card)  # as since CUDA 12
        self.current = card

    def cuda(self):
        """What takes the place of the names in `torch.cuda`."""
        stream = SimpleNamespace(wait_stream=lambda other: None)
        return {
            "device_count": lambda: len(self.cards),
            "current_device": lambda: self.current,
            "set_device": self.set_device,
            "get_arch_list": lambda: ["sm_75", "sm_90a", "sm_120", "compute_120"],
            "get_device_capability": lambda card: (6, 1) if self.cards[card] == "old" else (9, 0),
            "get_device_properties": lambda card: SimpleNamespace(uuid=f"{self.folder.name}{card}"),
            "CUDAGraph": lambda: Graph(self),
            "graph": Graph.capture,
            "Stream": lambda card=None: stream,
            "current_stream": lambda: stream,
            "stream": nullcontext,
            # The host's generator serves the cards too.
            "get_rng_state": lambda device: None,
            "set_rng_state": lambda state, device: None,
            "manual_seed": lambda seed: None,
        }

    @contextmanager
    def installed(self):
        try:
            with patch.multiple(torch.cuda, **self.cuda()), Names(self), Kernels(self):
                yield self
        finally:
            for context in self.contexts.values():
                context.close()
