"""Trains a small network to tell the inside of a ring from its outside."""

import numpy as np
from tinygrad import Context, Device, Tensor, TinyJit
from tinygrad.nn import Linear
from tinygrad.nn.optim import SGD
from tinygrad.nn.state import get_parameters

Tensor.manual_seed(0)
points = np.random.default_rng(0).uniform(-1, 1, (128, 2)).astype(np.float32)
inputs, labels = Tensor(points), Tensor((np.linalg.norm(points, axis=1) < 0.75).astype(np.int32))

hidden, output = Linear(2, 16), Linear(16, 2)
optimizer = SGD(get_parameters([hidden, output]), lr=0.3, momentum=0.9)


def network(x: Tensor) -> Tensor:
    return output(hidden(x).relu())


@TinyJit
def step() -> Tensor:
    optimizer.zero_grad()
    loss = network(inputs).sparse_categorical_crossentropy(labels).backward()
    return loss.realize(*optimizer.schedule_step())


with Context(TRAINING=1):
    for number in range(61):
        loss = step()
        if number % 20 == 0:
            print(f"step {number:2}: loss {loss.item():.3f}")

accuracy = float((network(inputs).argmax(axis=1) == labels).mean().item())
print(f"{accuracy:.0%} right on {Device.DEFAULT}, for {Device.default.renderer.target.arch}")
if accuracy < 0.9:
    raise SystemExit("the network has not learnt")
