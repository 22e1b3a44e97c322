"""The route that writes a model out for other systems."""

from fastapi import APIRouter

router = APIRouter(tags=["Use"])
