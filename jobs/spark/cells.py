"""Cells of any type as strings and back, so that ids and kept columns pass through Python unchanged."""

from collections import Counter
from collections.abc import Iterator

from pyspark.sql import Column, DataFrame, types
from pyspark.sql import functions as sql

# Spark's own forms would drop the microseconds, and the offset that tells the two hours apart when clocks go back.
_INSTANT = "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX"
_JSON = {"timestampFormat": _INSTANT, "timestampNTZFormat": _INSTANT.removesuffix("XXX")}
_NESTED = (types.ArrayType, types.MapType, types.StructType)


def column(name: str) -> Column:
    """Even if the name has a dot in it."""
    return sql.col("`" + name.replace("`", "``") + "`")


def leaves_of(frame: DataFrame) -> dict[str, tuple[Column, types.DataType]]:
    """Its columns and their types. Nested fields are named `outer.inner`, as in our other readers."""

    def leaves(cell: Column, name: str, kind: types.DataType) -> Iterator[tuple[str, tuple[Column, types.DataType]]]:
        if isinstance(kind, types.StructType):
            for inner in kind:
                yield from leaves(cell[inner.name], f"{name}.{inner.name}", inner.dataType)
        else:
            yield name, (cell, kind)

    # A join may leave two columns of one name, and Spark lets neither be named.
    uses = Counter(name.casefold() for name in frame.columns)
    single = (one for one in frame.schema if uses[one.name.casefold()] == 1)
    return dict(leaf for one in single for leaf in leaves(column(one.name), one.name, one.dataType))


def flattened(frame: DataFrame) -> DataFrame:
    return frame.select([cell.alias(name) for name, (cell, _) in leaves_of(frame).items()])


def as_prose(cell: Column, kind: types.DataType) -> Column:
    """A cell as a document's text, which is never null. The items of a list get a line each."""
    if isinstance(kind, types.MapType):
        cell, kind = sql.map_values(cell), types.ArrayType(kind.valueType)
    return sql.concat_ws("\n", cell.cast("array<string>" if isinstance(kind, types.ArrayType) else "string"))


def to_string(cell: Column, kind: types.DataType) -> Column:
    if isinstance(kind, types.TimestampType):
        return sql.date_format(cell, _INSTANT)
    if isinstance(kind, types.BinaryType):
        return sql.hex(cell)
    return sql.to_json(cell, _JSON) if isinstance(kind, _NESTED) else cell.cast("string")


def from_string(cell: Column, kind: types.DataType) -> Column:
    if isinstance(kind, types.BinaryType):
        return sql.unhex(cell)
    if isinstance(kind, _NESTED):
        return _with_own_keys(sql.from_json(cell, _as_in_json(kind).json(), _JSON), kind)
    return cell.cast(kind)


def _as_in_json(kind: types.DataType) -> types.DataType:
    """There, the keys of maps are strings."""
    if isinstance(kind, types.ArrayType):
        return types.ArrayType(_as_in_json(kind.elementType))
    if isinstance(kind, types.MapType):
        return types.MapType(types.StringType(), _as_in_json(kind.valueType))
    if isinstance(kind, types.StructType):
        return types.StructType([types.StructField(one.name, _as_in_json(one.dataType)) for one in kind])
    return kind


def _with_own_keys(cell: Column, kind: types.DataType) -> Column:
    if isinstance(kind, types.ArrayType):
        return sql.transform(cell, lambda item: _with_own_keys(item, kind.elementType))
    if isinstance(kind, types.MapType):
        cell = sql.transform_keys(cell, lambda key, _: key.cast(kind.keyType))
        return sql.transform_values(cell, lambda _, value: _with_own_keys(value, kind.valueType))
    if isinstance(kind, types.StructType):
        fields = (_with_own_keys(cell[one.name], one.dataType).alias(one.name) for one in kind)
        return sql.when(cell.isNotNull(), sql.struct(*fields))
    return cell
