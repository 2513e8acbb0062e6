#include "cli/networks.hpp"

namespace latent::cli {

Tool with_network_options(Tool tool, vae::DesignOptions& design,
                          std::optional<Precision>& precision) {
    return tool
        .option("hidden N,N,...", design.hidden,
                "widths of the encoder's hidden layers, which the decoder mirrors; by default "
                "512,256, and down to 128,64 for a few rows",
                between(1, 1e6))
        .option("likelihood", design.likelihood,
                "the model of a row given its code; by default bernoulli for pixels and for 0/1 "
                "data, nb for counts, else gaussian")
        .option("variance", design.variance,
                "for gaussian, learn one variance for each column (the default), or let the "
                "decoder predict them for each row")
        .option("precision", precision,
                "what matrix products are rounded to in training; by default bfloat16 where the "
                "processor has it (AVX512-BF16)");
}

void check_network_options(Given& given, const vae::DesignOptions& design,
                           std::optional<Precision> precision) {
    if (given("from")) given.refuse({"latent", "hidden", "likelihood", "variance"}, "with --from");
    if (design.likelihood && design.likelihood != vae::Family::gaussian)
        given.refuse({"variance"}, "to the likelihood " + name_of(*design.likelihood));
    check_precision(given, precision);
}

void check_precision(Given& given, std::optional<Precision> precision) {
    if (precision == Precision::bfloat16 && !has_bfloat16())
        given.refuse({"precision"}, "as bfloat16, which this processor lacks; use auto");
}

density::Layout parse_layout(std::string_view option, const std::string& text, bool bare_is_size) {
    try {
        return density::Layout::parse(text, bare_is_size);
    } catch (const Error& error) {
        throw UsageError("--{} {} {}", option, in_quotes(text), error.what());
    }
}

Strings likelihood_manual() {
    return {
        "# Likelihoods",
        "`bernoulli`: Cross-entropy on values from 0 to 1; pixels from 0 to 255 are divided by "
        "255. Other values are refused. On grey levels this is not a density, so the ELBO cannot "
        "be compared with a Gaussian one.",
        "`gaussian`: Each column is standardised, so units do not matter; pixels share one scale. "
        "The noise variance is learnt, and is at least a thousandth of the column's variance and "
        "at least what rounding adds. The ELBO is given in the data's own units.",
        "`nb`: A negative binomial for counts, such as genes in cells; other values are refused. A "
        "row's mean is its size factor, its total over the typical total, times what the decoder "
        "gives, and each column has a dispersion that is learnt. The encoder sees log(1 + count / "
        "size factor), so depth does not decide the code. Reconstructions have the typical total.",
        "`auto`: Takes bernoulli for 0/1 data and for pixels, nb for counts, and otherwise "
        "gaussian. Each run prints its choice.",
        "Pixels lie in [0, 1] or [0, 255]. Rows with an image shape are pixels if they reach half "
        "of that range. Other tables need 64 columns, a quarter of which reach 90% of it; whole "
        "numbers if the range is 255; and to be stored as bytes or have a fifth of their values at "
        "its ends.",
        "Counts are whole numbers from 0 up, with no image shape, in at least 20 columns that "
        "vary. Of these columns a tenth go beyond 1, and less than a tenth are indicators, which "
        "are too often 1 never to be 2; less than a quarter come within 10% of the largest value, "
        "unlike ratings and percentages; and three quarters have a variance of at least 0.8 times "
        "their mean and reach further above the mean than below it.",
        "A value that lies beyond the middle 98% of its column's distinct values by more than ten "
        "times their range is drawn in to that fence for training and embedding. The row's `elbo` "
        "uses the true value."};
}

}  // namespace latent::cli
