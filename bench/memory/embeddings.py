"""Serves all-MiniLM-L6-v2 over OpenAI's embeddings protocol, on the port that is its argument.

It needs: pip install onnxruntime "tokenizers<1" huggingface_hub
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"

tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
tokenizer.no_padding()
tokenizer.enable_truncation(256)
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
model = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"), options)


def embed(text):
    ids = numpy.array([tokenizer.encode(text).ids], dtype=numpy.int64)
    inputs = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
    mean = model.run(None, inputs)[0][0].mean(axis=0)
    return (mean / numpy.linalg.norm(mean)).tolist()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["content-length"])))["input"]
        data = [{"object": "embedding", "index": index, "embedding": embed(text)} for index, text in enumerate(texts)]
        body = json.dumps({"object": "list", "model": MODEL, "data": data}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
