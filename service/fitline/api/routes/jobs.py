"""Routes that follow and cancel a training."""

from fastapi import APIRouter

router = APIRouter(tags=["Train"])
