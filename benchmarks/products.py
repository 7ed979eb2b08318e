"""CPU libraries on the four matrix products of one RoBERTa-base layer.

The products are most of extraction, so a library that doesn't win here can't win there.
"""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

from measure import describe_machine

N_TOKENS, SHAPES = 1024, ((768, 2304), (768, 768), (768, 3072), (3072, 768))
Product = Callable[[], Any]


def plain(x: Tensor, weight: Tensor, bias: Tensor) -> Product:
    return partial(torch.nn.functional.linear, x, weight, bias)


def bfloat16(x: Tensor, weight: Tensor, bias: Tensor) -> Product:
    return plain(x.bfloat16(), weight.bfloat16(), bias.bfloat16())


def packed_by_onednn(x: Tensor, weight: Tensor, bias: Tensor) -> Product:
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, N_TOKENS)
    return partial(torch.ops.mkldnn._linear_pointwise, x, packed, bias, "none", [], "")


def packed_by_mkl(x: Tensor, weight: Tensor, bias: Tensor) -> Product:
    packed = torch.ops.mkl._mkl_reorder_linear_weight(weight, N_TOKENS)
    return partial(torch.ops.mkl._mkl_linear, x, packed, weight, bias, N_TOKENS)


def onnx_runtime(x: Tensor, weight: Tensor, bias: Tensor) -> Product:
    graph = helper.make_graph(
        [helper.make_node("Gemm", ["x", "w", "b"], ["y"], transB=1)],
        "product",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [None, x.shape[1]])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [None, len(weight)])],
        [numpy_helper.from_array(weight.numpy(), "w"), numpy_helper.from_array(bias.numpy(), "b")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    # Otherwise an idle session's threads spin, and slow whatever is timed next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return partial(session.run, None, {"x": x.numpy()})


def main() -> None:
    onnxruntime.disable_telemetry_events()
    tensors = [(torch.randn(N_TOKENS, k), torch.randn(n, k), torch.randn(n)) for k, n in SHAPES]
    makers = [plain, packed_by_onednn, packed_by_mkl, onnx_runtime, bfloat16]
    products = {make.__name__: [make(*group) for group in tensors] for make in makers}
    seconds: dict[str, list[float]] = {name: [] for name in products}
    for _ in range(7):
        for name, group in products.items():
            # Lets the last library's threads go to sleep.
            time.sleep(0.05)
            began = time.perf_counter()
            for product in group:
                product()
            seconds[name].append(time.perf_counter() - began)
    flop = sum(2 * N_TOKENS * k * n for k, n in SHAPES)
    print(describe_machine(), torch.backends.cpu.get_cpu_capability())
    for name, times in seconds.items():
        print(f"{name}: {flop / statistics.median(times) / 1e9:.0f} GFLOP/s")


if __name__ == "__main__":
    with torch.inference_mode():
        main()
