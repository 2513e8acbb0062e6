#include "base/text.hpp"

#include <cmath>

#include "support.hpp"

namespace latent::test {

TEST_CASE("numbers are parsed whole or not at all") {
    CHECK(parse_double("+1.5e3") == 1500);
    CHECK(parse_double("1e-999") == 0);
    CHECK(parse_double("1e999") == HUGE_VAL);
    for (const char* bad : {"", "12..5", "1 2", "+-1", "0x10", "1,5"})
        CHECK_FALSE(parse_double(bad));
    CHECK(parse_integer("-12") == -12);
    CHECK_FALSE(parse_integer("1.0"));
}

TEST_CASE("counts read as English") {
    CHECK(counted(1, "row") == "1 row");
    CHECK(counted(1234567, "row") == "1,234,567 rows");
    CHECK(counted(100, "class") == "100 classes");
}

TEST_CASE("control characters are spelled out and other text is left alone") {
    CHECK(printable("a\tb\n\x1b[2J") == "a\\x09b\\x0a\\x1b[2J");
    CHECK(printable("\xc2\x9b") == "\\u009b");
    CHECK(printable("größe 中文 °C") == "größe 中文 °C");
}

}  // namespace latent::test
