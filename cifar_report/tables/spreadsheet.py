"""Keeps text as text in a spreadsheet, with a leading apostrophe that our readers take off again."""

import pyarrow as pa
import pyarrow.compute as pc

# What a spreadsheet would run (=1+1) or rewrite (007, 1e5), behind any apostrophes that it already has.
_AT_RISK = r"'*(\s*[=+@]|\s*-.*[^\d.]|[\t\r]|0\d+$|\d+[eE]\d+$|\d{16,}$)"


def guard(texts: pa.Array) -> pa.Array:
    at_risk = pc.match_substring_regex(texts, "(?s)^" + _AT_RISK)
    return pc.if_else(at_risk, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)


def unguard(texts: pa.Array) -> pa.Array:
    if not pc.starts_with(texts, "'").true_count:
        return texts
    guarded = pc.match_substring_regex(texts, "(?s)^'" + _AT_RISK)
    return pc.if_else(guarded, pc.utf8_slice_codeunits(texts, 1), texts)
