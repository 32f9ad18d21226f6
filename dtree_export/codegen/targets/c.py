"""C99, in one header that is also C++."""

import re
from typing import ClassVar

from dtree_export.codegen.emitter import BaseEmitter
from dtree_export.codegen.text import quoted, snake_case, word_set
from dtree_export.errors import ExportError
from dtree_export.model.columns import Column

MAX_TEXT_BYTES = 4095


def _octal(character: str) -> str:
    # Three octal digits end an escape, whereas `\x` would swallow a digit that follows.
    return "".join(f"\\{byte:03o}" for byte in character.encode())


class Emitter(BaseEmitter):
    title = "C"
    honours = word_set("bare leaf name proba")
    # Those of C and C++, then the lower-case macros of common compilers and system headers.
    keywords = word_set(
        """alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t
        char16_t char32_t class co_await co_return co_yield compl concept const const_cast
        consteval constexpr constinit continue contract_assert decltype default delete do double
        dynamic_cast else enum explicit export extern false float for friend goto if inline int
        long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected
        public register reinterpret_cast requires restrict return short signed sizeof static
        static_assert static_cast struct switch template this thread_local throw true try typedef
        typeid typename typeof typeof_unqual union unsigned using virtual void volatile wchar_t
        while xor xor_eq
        complex errno far h_addr i386 imaginary interface linux math_errhandling mips near noreturn
        s_addr sa_handler si_value small sparc st_atime st_ctime st_mtime stderr stdin stdout sun
        unix"""
    )
    # With the functions of the standard headers that it includes.
    own_names = word_set(
        """NAN NULL abort abs acos acosh asin asinh atan atanh atexit atof atoi atol atoll bcmp
        bcopy bsearch bzero calloc cbrt ceil copysign cos cosh div drem erf erfc exit exp expm fabs
        fdim ffs finite floor fma fmax fmin fmod fpclassify free frexp gamma getenv hypot ilogb
        index isfinite isinf isnan isnormal j0 j1 labs ldexp ldiv lgamma llabs log logb lrint lround
        main malloc memchr memcmp memcpy memmove memset modf nan nearbyint nextafter pow printf
        putchar puts qsort rand random realloc remainder remquo rindex rint round scalbn select
        signal signbit sin sinh size_t sqrt srand strcat strchr strcmp strcoll strcpy strcspn
        strdup strerror strlen strncat strncmp strncpy strpbrk strrchr strsep strspn strstr strtod
        strtok strtol system tan tanh tgamma time trunc uint64_t y0 y1"""
    )
    infinity = "HUGE_VAL"
    pair = "{{{}, {}}}"
    variable = "row->{}"
    forms: ClassVar = {
        "string ==": "strcmp({x}, {y}) == 0",
        "string !=": "strcmp({x}, {y}) != 0",
        "string in": "{name}_find_text({x}, {y}, sizeof {y})",
        "string not in": "!{name}_find_text({x}, {y}, sizeof {y})",
        "number in": "{name}_find_number({x}, {y}, sizeof {y})",
        "number not in": "!{name}_find_number({x}, {y}, sizeof {y})",
        "string missing": "{x}[0] == '\\0'",
        "string present": "{x}[0] != '\\0'",
        "number missing": "{name}_is_missing(&{x})",
        "number present": "!{name}_is_missing(&{x})",
        "boolean missing": "{x} < 0",
        "boolean present": "{x} >= 0",
    }

    def string(self, text: str) -> str:
        if "\0" in text or len(text.encode()) > MAX_TEXT_BYTES:
            raise ExportError(
                f"A C string holds at most {MAX_TEXT_BYTES:,} bytes and no NUL, so it cannot hold "
                f"{text[:40]!r}. Change that text, or export another language."
            )
        # `??!` would be a trigraph.
        return re.sub(r"(?<=\?)\?", r"\\?", quoted(text, _octal))

    def boolean(self, truth: bool) -> str:
        return "1" if truth else "0"

    def table_style(self, parts: list[str]) -> str:
        return f"{self.name}_{snake_case(parts)}"

    def needs_missing_guard(self, feature: Column) -> bool:
        # Under -ffast-math, a comparison with NaN may go either way.
        return feature.kind == "number"

    def declaration(self, kind: str, name: str) -> str:
        types = {"string": "const char *", "number": "double ", "whole": "long long "}
        return types.get(kind, "int ") + name
