"""How much one request may ask for."""

from pydantic import BaseModel, Field

MIB = 2**20


class Limits(BaseModel):
    max_upload_bytes: int = Field(4096 * MIB, gt=0, description="Largest request body.")
    max_json_bytes: int = Field(128 * MIB, gt=0, description="Largest JSON document.")
    max_json_depth: int = Field(16, gt=2, description="Deepest nesting in JSON.")
    max_unpacked_bytes: int = Field(
        8192 * MIB, gt=0, description="Largest gzip, Parquet or Arrow content once unpacked."
    )
    max_workbook_bytes: int = Field(
        512 * MIB, gt=0, description="Largest xlsx content once unpacked; it is read whole."
    )
    max_columns: int = Field(5000, gt=0, description="Most columns in a table.")
    max_terms: int = Field(2000, gt=0, description="Most terms in a model.")
    max_descent_work: int = Field(
        10**10, gt=0, description="Most work in one descent: steps x max(terms, 100)^2."
    )
