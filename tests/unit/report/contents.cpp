#include "report/contents.hpp"

#include "support.hpp"

namespace latent::test {

TEST_CASE("a stage of an unknown kind is described by its attributes, without source_checksum") {
    const Record stage{{{"kind", "flow"}, {"depth", Index{3}}, {"source_checksum", "0f"}},
                       {{"columns", Array::of(Strings{"a", "b"})}}};
    CHECK(report_contents({.stages = {stage}}).lines() ==
          "rows\t0\nstages\tflow\nkind\tflow\ninput_columns\t2\ninput_names\ta,b\ndepth\t3\n");
}

}  // namespace latent::test
