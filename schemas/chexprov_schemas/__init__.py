"""One pandera model for each table, and the JSON Schemas of the project file and the manifest."""

from chexprov_schemas.conform import TABLES, conform, from_rows, validate
from chexprov_schemas.studies import RESULTS
from chexprov_schemas.working import WORKING

__all__ = ["RESULTS", "TABLES", "WORKING", "conform", "from_rows", "validate"]
