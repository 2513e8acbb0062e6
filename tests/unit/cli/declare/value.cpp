#include "cli/declare/value.hpp"

#include "support.hpp"

namespace latent::test {

TEST_CASE("sizes and times are read as Slurm writes them") {
    cli::Size size;
    for (const auto& [text, bytes] : std::map<std::string, double>{{"256M", 0x1p28},
                                                                   {"1.5g", 0x1.8p30},
                                                                   {"2 GiB", 0x1p31},
                                                                   {"64kb", 65536},
                                                                   {"4e6", 4e6},
                                                                   {"auto", 0}}) {
        parse(text, {}, size);
        CHECK(size.bytes == bytes);
    }
    for (const char* text : {"", "G", "4000", "-1G", "0M", "4X", "nanM"})
        CHECK(fails_with("unit", [&] { parse(text, {}, size); }));

    cli::Duration duration;
    for (const auto& [text, seconds] : std::map<std::string, double>{{"0.5", 0.5},
                                                                     {"90s", 90},
                                                                     {"30m", 1800},
                                                                     {"2h", 7200},
                                                                     {"5:30", 330},
                                                                     {"1:30:00", 5400},
                                                                     {"2-00:00:01", 172'801}}) {
        parse(text, {}, duration);
        CHECK(duration.seconds == seconds);
    }
    for (const char* text : {"", "0", "-5", "soon", "1:2:3:4", "1-12:00", "1::2"})
        CHECK(fails_with("time", [&] { parse(text, {}, duration); }));
}

}  // namespace latent::test
