"""The Open Inference Protocol."""

from fastapi import APIRouter

router = APIRouter(tags=["Open Inference Protocol"])
