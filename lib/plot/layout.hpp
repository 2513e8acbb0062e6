#pragma once

#include "base/progress.hpp"
#include "plot/draw/drawing.hpp"
#include "store/document.hpp"

/// Where the rows of a scatter plot lie.
namespace latent::plot {

enum class Layout { umap, pca };
inline Strings names(Layout /*tag*/) {
    return {"umap", "pca"};
}

struct LayoutOptions {
    Strings columns;  ///< two, which are drawn as they are; or none
    std::optional<Layout> layout;
    Index seed = 0;
    bool anew = false;  ///< a UMAP that the document has kept is not used
};

struct Plane {
    std::optional<Layout> layout;  ///< none for two columns
    Strings titles;                ///< [2]
    std::vector<Point> points{};   ///< for each row; not drawable if it has a missing value
    /// The 95% ellipse of each component, where those are Gaussian in this plane.
    std::vector<std::vector<Point>> contours{};
};

Plane plane_of(const store::Document& input, const LayoutOptions& options, Progress& progress);

/// The document with the coordinates of a UMAP, which it may have had already.
store::Document with_umap(store::Document input, const LayoutOptions& options, Progress& progress);

}  // namespace latent::plot
