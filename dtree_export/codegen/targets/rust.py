"""Rust, 2018 edition and later."""

import unicodedata
from typing import ClassVar

from dtree_export.codegen.emitter import BaseEmitter
from dtree_export.codegen.text import escape_in_braces, quoted, snake_case, upper_case, word_set


def spelt_out(parts: list[str]) -> list[str]:
    """rustc warns that a lone Greek or Cyrillic letter looks Latin, so `α` becomes `alpha`."""
    return [
        unicodedata.name(part).split()[-1] if len(part) == 1 and "Α" <= part <= "ґ" else part
        for part in parts
    ]


class Emitter(BaseEmitter):
    title = "Rust"
    honours = word_set("bare leaf name proba")
    keywords = word_set(
        """Self abstract as async await become box break const continue crate do dyn else enum
        extern false final fn for gen if impl in let loop macro match mod move mut override priv
        pub ref return self static struct super trait true try type typeof unsafe unsized use
        virtual where while yield"""
    )
    own_names = word_set(
        """CLASSES Err FEATURES MISSING None Ok Row Some TARGET Unseen check decide decide_leaf
        decide_proba has look_up read_category"""
    )
    infinity = "f64::INFINITY"
    pair = "({}, {})"
    forms: ClassVar = {
        "in": "has({y}, {x})",
        "not in": "!has({y}, {x})",
        "boolean ==": "{x} == Some({y})",
        "boolean !=": "{x} != Some({y})",
        "string missing": "{x}.is_empty()",
        "string present": "!{x}.is_empty()",
        "number missing": "{x}.is_nan()",
        "number present": "!{x}.is_nan()",
        "boolean missing": "{x}.is_none()",
        "boolean present": "{x}.is_some()",
    }
    types: ClassVar = {"string": "&str", "number": "f64", "whole": "i64", "boolean": "bool"}

    def string(self, text: str) -> str:
        return quoted(text, escape_in_braces)

    def field_style(self, parts: list[str]) -> str:
        return snake_case(spelt_out(parts))

    def table_style(self, parts: list[str]) -> str:
        return upper_case(spelt_out(parts))
