"""Runs in .venv-clients: asks a service through KServe's client or MLServer's codecs.

The two define the same protobuf messages, so one process can import only one of them.
"""

import asyncio
import json
import sys

import httpx
import numpy as np
import pandas as pd

url, mixed, numeric, columns = json.load(sys.stdin)
frame = pd.DataFrame(columns).fillna({"city": ""})  # the pandas codec fails on a gap in text
matrix = frame[["area", "age"]].to_numpy()


async def through_kserve():
    from kserve import InferenceRESTClient, InferInput, InferRequest, RESTConfig

    async with InferenceRESTClient(RESTConfig(protocol="v2")) as client:
        found = {
            "live": await client.is_server_live(url),
            "ready": await client.is_server_ready(url),
            "model ready": await client.is_model_ready(url, mixed),
            "other ready": await client.is_model_ready(url, "absent"),
        }
        for binary in False, True:
            tensor = InferInput("input-0", list(matrix.shape), "FP64")
            tensor.set_data_from_numpy(matrix, binary_data=binary)
            reply = await client.infer(url, InferRequest(numeric, [tensor]), model_name=numeric)
            found[f"kserve binary={binary}"] = reply.outputs[0].as_numpy().ravel().tolist()
        return found


def through_mlserver():
    from mlserver.codecs import NumpyCodec, NumpyRequestCodec, PandasCodec
    from mlserver.types import InferenceResponse, MetadataModelResponse

    def infer(model, request):
        reply = httpx.post(f"{url}/v2/models/{model}/infer", content=request.model_dump_json())
        assert reply.is_success, reply.text
        output = InferenceResponse.model_validate_json(reply.text).outputs[0]
        return np.ravel(NumpyCodec.decode_output(output)).tolist()

    metadata = MetadataModelResponse.model_validate(httpx.get(f"{url}/v2/models/{mixed}").json())
    return {
        "inputs": [tensor.name for tensor in metadata.inputs],
        "numpy": infer(numeric, NumpyRequestCodec.encode_request(matrix)),
        "pandas": infer(mixed, PandasCodec.encode_request(frame, use_bytes=False)),
        "pandas bytes": infer(mixed, PandasCodec.encode_request(frame)),
        "pandas objects": infer(mixed, PandasCodec.encode_request(frame.astype({"area": object}))),
    }


print(json.dumps(asyncio.run(through_kserve()) if sys.argv[1] == "kserve" else through_mlserver()))
