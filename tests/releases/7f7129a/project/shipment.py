"""A contract that Pydantic makes."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, Field


class Parcel(BaseModel):
    grams: int = Field(gt=0, description="Gross weight")


class Shipment(BaseModel):
    """One delivery."""

    carrier: Literal["post", "courier"]
    sent: date
    parcels: list[Parcel]
    note: str | None
