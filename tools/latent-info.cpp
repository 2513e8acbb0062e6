#include "cli/reports.hpp"
#include "cli/runtime/main.hpp"
#include "report/contents.hpp"

namespace {

using namespace latent;

using Arguments = cli::ReportOptions;

cli::Tool declare(Arguments& args) {
    auto tool = cli::Tool("latent-info", "say what a file holds and how it was made")
                    .output(store::Content::text);
    return with_reports(tool, args);
}

void run(Arguments& args, const cli::Context& context) {
    write_reports(args, context, [&](const std::string& input) {
        const auto document = context.read(input);
        return cli::InputReport{within(document.name, [&] { return report_contents(document); }),
                                document.history};
    });
}

}  // namespace

int main(int argc, char** argv) {
    return cli::main(argc, argv, declare, run);
}
