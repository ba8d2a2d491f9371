"""The two LSTMs, and the only module that imports PyTorch. Weights go in and out as plain arrays."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from perfkit.arrays import Floats, Ints, Mask
from perfkit.decisions.predict.archive import Arrays
from perfkit.engine.compute import Tick

TOKEN_WIDTH = 16
HIDDEN = 32
LAYERS = 3
JUMP_WIDTH = 16  # of what a jump carries from one layer to the next
CURVE_HIDDEN = 16
CURVE_STEPS = 60
MOMENTS = ("step", "exp_avg", "exp_avg_sq")  # Adam's state

Marks = Sequence[NDArray[np.float32]]


def _device() -> Any:
    torch.set_num_threads(1)  # the matrices are small, and a result must not depend on the number of cores
    if torch.cuda.is_available():
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # without it, an LSTM's sums have no fixed order
        torch.backends.cudnn.deterministic = True
        return torch.device("cuda")
    if torch.backends.mps.is_available():
        return torch.device("mps")
    return torch.device("cpu")


def _started(layers: dict[str, Any], seed: int, device: Any) -> Any:
    """The layers with first weights from a generator of their own, as PyTorch's is shared between threads."""
    net, rng = nn.ModuleDict(layers), np.random.default_rng(seed)
    for name, weights in net.named_parameters():
        values = rng.uniform(-1, 1, tuple(weights.shape)) / np.sqrt(weights.shape[-1])
        if "bias_hh" in name:  # open the forget gates, so that a label can travel from the first step on
            values.reshape(4, -1)[1] += 2
        weights.data = torch.tensor(values, dtype=torch.float32)
    return net.to(device)


class Labeller:
    """A bidirectional LSTM that labels each instruction. Token 0 stands for any that is not in the vocabulary.

    Reading in order, an LSTM cannot keep many jumps in mind until they land. So where one lands, each layer after the
    first also reads what the layer below made of the jump itself.
    """

    def __init__(self, tokens: int, marks: int, seed: int) -> None:
        self.device = _device()
        layers = {"tokens": nn.Embedding(tokens, TOKEN_WIDTH), "label": nn.Linear(2 * HIDDEN, 1)}
        width = TOKEN_WIDTH + marks
        for layer in range(LAYERS):
            for way in ("down", "up"):
                layers[f"{way}{layer}"] = nn.LSTM(width, HIDDEN, batch_first=True)
            if layer:
                layers[f"jump{layer}"] = nn.Linear(2 * HIDDEN, JUMP_WIDTH)
            width = 2 * HIDDEN + JUMP_WIDTH
        self._net = _started(layers, seed, self.device)
        self._adam = torch.optim.Adam(self._net.parameters(), betas=(0.9, 0.98))

    def learn(
        self, tokens: Sequence[Ints], marks: Marks, jumps: Sequence[Ints], labels: Sequence[Mask], rate: float
    ) -> float:
        """Take one step on a batch of functions, and return its loss before the step."""
        logits = self._logits(tokens, marks, jumps)
        real = self._padded([np.ones(len(one), bool) for one in labels])
        loss = nn.functional.binary_cross_entropy_with_logits(logits[real], self._padded(labels)[real].float())
        self._adam.param_groups[0]["lr"] = rate
        self._adam.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._net.parameters(), 0.25)
        self._adam.step()
        return float(loss.item())

    def predict(self, tokens: Sequence[Ints], marks: Marks, jumps: Sequence[Ints]) -> list[Mask]:
        with torch.no_grad():
            labels = (self._logits(tokens, marks, jumps) > 0).cpu().numpy()
        return [row[: len(one)] for row, one in zip(labels, tokens, strict=True)]

    def _logits(self, tokens: Sequence[Ints], marks: Marks, jumps: Sequence[Ints]) -> Any:
        """Shape (functions, longest). Going up, each function is reversed in place, so its padding is never read."""
        longest = max(map(len, tokens))
        mirror = self._padded([np.r_[np.arange(len(one))[::-1], len(one) : longest] for one in tokens])[:, :, None]

        def reverse(values: Any) -> Any:
            return values.gather(1, mirror.expand_as(values))

        starts = longest * np.arange(len(jumps))
        edges = np.vstack([one + start for one, start in zip(jumps, starts, strict=True)])
        sources, targets = torch.from_numpy(edges).to(self.device).T

        def landed(values: Any, layer: int) -> Any:
            """The most that any jump brings to each instruction, and zeros where none lands."""
            carried = torch.sigmoid(self._net[f"jump{layer}"](values.flatten(0, 1)[sources]))
            nothing = values.new_zeros(len(jumps) * longest, JUMP_WIDTH)
            most = nothing.scatter_reduce(0, targets[:, None].expand_as(carried), carried, "amax")
            return most.view(len(jumps), longest, JUMP_WIDTH)

        state = torch.cat([self._net["tokens"](self._padded(tokens)), self._padded(marks)], dim=2)
        for layer in range(LAYERS):
            if layer:
                state = torch.cat([state, landed(state, layer)], dim=2)
            down, _ = self._net[f"down{layer}"](state)
            up, _ = self._net[f"up{layer}"](reverse(state))
            state = torch.cat([down, reverse(up)], dim=2)
        return self._net["label"](state)[:, :, 0]

    def _padded(self, rows: Sequence[NDArray[Any]]) -> Any:
        return nn.utils.rnn.pad_sequence([torch.from_numpy(row) for row in rows], batch_first=True).to(self.device)

    def arrays(self) -> Arrays:
        """The weights and Adam's state: all that the next step depends on."""
        found = {}
        for name, weights in self._net.named_parameters():
            found[name] = weights
            found |= {f"{name}.{moment}": values for moment, values in self._adam.state[weights].items()}
        return {name: values.detach().cpu().numpy().copy() for name, values in found.items()}

    def load(self, arrays: Arrays) -> None:
        """Take up what `arrays` gave after a step. Raises ValueError if they are those of another net."""
        state = {}
        for place, (name, weights) in enumerate(self._net.named_parameters()):
            names = [name, *(f"{name}.{moment}" for moment in MOMENTS)]
            shape = tuple(weights.shape)
            if [arrays[one].shape for one in names if one in arrays] != [shape, (), shape, shape]:
                raise ValueError("its weights do not fit the set-up")
            values, *moments = (torch.tensor(arrays[one], dtype=torch.float32) for one in names)
            weights.data.copy_(values)
            state[place] = dict(zip(MOMENTS, moments, strict=True))
        self._adam.load_state_dict(self._adam.state_dict() | {"state": state})


def forecast_curves(stretches: Floats, curves: Floats, weights: Floats, new: Floats, tick: Tick) -> Floats:
    """Curves for the `new` programs, shape (programs, outputs), from an LSTM that reads a program stretch by stretch.

    `stretches` and `new` have shape (programs, stretches, tokens). `curves` has NaN for gaps, and is centred on zero.
    """
    device = _device()
    layers = {
        "tokens": nn.Linear(stretches.shape[2], TOKEN_WIDTH),
        "lstm": nn.LSTM(TOKEN_WIDTH, CURVE_HIDDEN, batch_first=True),
        "curve": nn.Linear(CURVE_HIDDEN, curves.shape[1]),
    }
    net = _started(layers, 0, device)
    for values in net["curve"].parameters():  # it starts from the typical curve
        values.data.zero_()
    counted = np.isfinite(curves) * weights[:, None] / weights.sum()
    x, y, weight, new_x = (
        torch.tensor(values, dtype=torch.float32, device=device)
        for values in (stretches, np.nan_to_num(curves), counted, new)
    )

    def forecast(programs: Any) -> Any:
        states, _ = net["lstm"](net["tokens"](programs))
        return net["curve"](states.mean(dim=1))

    adam = torch.optim.Adam(net.parameters(), lr=0.015)
    for _ in range(CURVE_STEPS):
        tick()
        adam.zero_grad()
        ((forecast(x) - y).abs() * weight).sum().backward()
        adam.step()
    with torch.no_grad():
        return np.asarray(forecast(new_x).cpu().numpy(), float)
