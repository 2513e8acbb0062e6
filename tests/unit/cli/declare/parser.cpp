#include "cli/declare/parser.hpp"

#include "support.hpp"

namespace latent::test {
namespace {

struct Parsed {
    explicit Parsed(const Strings& words) {
        cli::Tool tool("tool", "test");
        tool.input(input)
            .option("components,k K", components, "", cli::at_least(1))
            .option("rate X", rate, "", cli::above(0))
            .option("hidden N,N", hidden, "", cli::at_least(1))
            .option("name NAME", name, "")
            .flag("force", force, "")
            .file("config FILE", config, "");
        cli::apply(tool, cli::CommandLine(tool, words));
    }

    std::string input;
    Index components = 1;
    double rate = 1;
    std::optional<std::vector<Index>> hidden;
    std::string name;
    bool force = false;
    std::string config;
};

}  // namespace

TEST_CASE("options and the input come in any order") {
    const Parsed parsed(
        {"--hidden", "5,6", "in.h5", "-k1e3", "--rate=0.5", "--force", "--name", "-1"});
    CHECK(parsed.hidden == std::vector<Index>{5, 6});
    CHECK(parsed.input == "in.h5");
    CHECK(parsed.components == 1000);
    CHECK(parsed.rate == 0.5);
    CHECK(parsed.force);
    CHECK(parsed.name == "-1");
    CHECK(Parsed(Strings{}).input == "-");
    CHECK_FALSE(Parsed(Strings{"--hidden", "auto"}).hidden);
}

TEST_CASE("an invalid or ambiguous command line is refused") {
    const auto refused = [](const Strings& words, std::string_view expected) {
        return fails_with(expected, [&] { return void(Parsed(words)); });
    };
    CHECK(refused({"-k", "-1"}, "must be at least 1"));
    CHECK(refused({"-k", "2.5"}, "whole number"));
    CHECK(refused({"--rate", "nan"}, "must be a number"));
    CHECK(refused({"--rate", "0"}, "must be above 0"));
    CHECK(refused({"--comp", "3"}, "unrecognised"));
    CHECK(refused({"--name", "--force"}, "--name"));
    CHECK(refused({"-k", "2", "-k", "3"}, "given twice"));
    CHECK(refused({"--hidden", "5", "6", "in.h5"}, "one argument too many"));
    CHECK(refused({"--hidden", "5,,6"}, "must be a number"));
}

TEST_CASE("a configuration file is read as typed, and the command line wins") {
    const Scratch file(
        "\xef\xbb\xbfname = \"run#1\"\r\n# a comment\ncomponents=4\nrate = 2\nforce = true\n");
    const Parsed parsed({"--config", file.path(), "--rate", "3"});
    CHECK(parsed.name == "run#1");
    CHECK(parsed.components == 4);
    CHECK(parsed.rate == 3);
    CHECK(parsed.force);
    const Scratch bad("\nrate = fast\n");
    CHECK(fails_with("line 2: --rate", [&] {
        return void(Parsed({"--config", bad.path(), "--rate", "3"}));
    }));
}

}  // namespace latent::test
