// Stan writes each draw through a stream, which calls printf for every number: a fifth of a small
// fit's time. This gives the same text many times faster, where the library has to_chars.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <locale>

#ifdef __cpp_lib_to_chars
namespace irt {

class QuickNumbers : public std::num_put<char> {
  iter_type do_put(iter_type out, std::ios_base& stream, char fill, double value) const override {
    constexpr auto usual = std::ios_base::dec | std::ios_base::skipws;
    if (stream.flags() != usual || stream.width() || stream.precision() < 1 || stream.precision() > 20)
      return std::num_put<char>::do_put(out, stream, fill, value);
    char text[32];
    const int digits = stream.precision();
    char* end = digits == 6 ? six_digits(value, text) : nullptr;
    if (!end) end = std::to_chars(text, text + 32, value, std::chars_format::general, digits).ptr;
    return std::copy(text, end, out);
  }

  // Null for a number that takes an exponent, or is too near a tie to be rounded in this way.
  static char* six_digits(double value, char* text) {
    static constexpr double TENS[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    const double size = std::abs(value);
    if (!(size >= 1e-4 && size < 1e6)) return nullptr;
    int decimals = 0;
    for (int i = 0; i < 9; ++i) decimals += size * TENS[i] < 1e5;
    const double scaled = size * TENS[decimals];
    int rounded = scaled + 0.5;
    if (rounded > 999'999 || std::abs(scaled - rounded) > 0.499'999) return nullptr;
    for (; decimals && rounded % 10 == 0; rounded /= 10) --decimals;
    if (value < 0) *text++ = '-';
    const int unit = TENS[decimals];
    text = std::to_chars(text, text + 6, rounded / unit).ptr;
    if (!decimals) return text;
    // The unit's 1 keeps the leading zeros, and then makes way for the point.
    char* const end = std::to_chars(text, text + 10, unit + rounded % unit).ptr;
    *text = '.';
    return end;
  }
};

inline const std::locale replaced_locale =
    std::locale::global(std::locale(std::locale::classic(), new QuickNumbers));

}  // namespace irt
#endif
