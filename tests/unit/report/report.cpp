#include "report/report.hpp"

#include <cmath>

#include "support.hpp"

namespace latent::test {

TEST_CASE("a number is rounded as printf does, to four digits or to hundredths") {
    Random random(0, "rounded");
    for (int i = 0; i < 10'000; ++i) {
        const double value = random.normal() * std::pow(10, 12 * random.uniform() - 7);
        if (std::abs(value) < 100) {
            CHECK(latent::rounded(value) == fmt::format("{:.4g}", value));
        } else {
            CHECK(parse_double(latent::rounded(value)) ==
                  parse_double(fmt::format("{:.2f}", value)));
        }
    }
    CHECK(latent::rounded(0.099996) == "0.1");
    CHECK(latent::rounded(0.99996) == "1");
    CHECK(latent::rounded(-0.0) == "0");
    CHECK(latent::rounded(70'000) == "70000");
    CHECK(latent::rounded(0.5000123456, 2e-4) == "0.500012");
}

}  // namespace latent::test
