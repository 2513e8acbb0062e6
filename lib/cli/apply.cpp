#include "cli/apply.hpp"

namespace latent::cli {

void apply_model(const store::Document& model, const std::string& name,
                 const chain::ResultOptions& options, const Context& context) {
    auto input = context.read_for(model, name);
    const auto stages = chain::remaining_stages(model, input);
    const Table table = context.table_for(stages.front(), input);
    context.report_columns(input, table.schema);
    context.record_history(input);
    chain::write_results(context.output, input, table, stages, options, context.progress);
}

}  // namespace latent::cli
