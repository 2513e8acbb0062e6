#include "plot/draw/tags.hpp"

#include <cmath>
#include <numbers>

#include "math/random.hpp"

namespace latent::plot {
namespace {

double squared_distance(Point a, Point b) {
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

/// The dot with the highest kernel density, among a sample. A mean could lie between two parts.
Point densest_dot(const std::vector<Point>& dots) {
    constexpr Index sample_size = 200;
    constexpr double bandwidth = 20;  // wide, so that of a compact group it is the middle
    const auto sample = take(dots, Random(0, "tags").subset(std::ssize(dots), sample_size));
    return std::ranges::max(sample, {}, [&](Point dot) {
        double density = 0;
        for (const Point other : sample)
            density += 1 / (bandwidth * bandwidth + squared_distance(dot, other));
        return density;
    });
}

/// Along a spiral about `near`, the first box of that size that is inside and overlaps none.
std::optional<Box> free_box(Point near, Point half, const Box& inside,
                            const std::vector<Box>& taken) {
    constexpr int tries = 1500;  // out to about 60 points
    constexpr double golden_angle = 2 * std::numbers::pi * (2 - std::numbers::phi);
    for (int i = 0; i < tries; ++i) {
        const double radius = 1.5 * std::sqrt(i);
        const Point at{near.x + radius * std::sin(i * golden_angle),
                       near.y - radius * std::cos(i * golden_angle)};
        const Box box{at.x - half.x, at.y - half.y, at.x + half.x, at.y + half.y};
        if (box.left >= inside.left && box.right <= inside.right && box.top >= inside.top &&
            box.bottom <= inside.bottom &&
            std::ranges::none_of(taken, [&](const Box& other) { return box.overlaps(other); }))
            return box;
    }
    return {};
}

}  // namespace

// By Cohen's kappa between the groups of dots and those of their nearest neighbours.
bool lie_apart(std::span<const Tag> tags) {
    constexpr double sample_size = 1000;
    constexpr double least_kappa = 0.4;
    double total = 0;
    for (const Tag& tag : tags) total += real(std::ssize(tag.dots));
    double chance = 0;
    std::vector<std::pair<Point, const Tag*>> sample;
    for (const Tag& tag : tags) {
        const double share = real(std::ssize(tag.dots)) / std::max(total, 1.0);
        chance += share * share;
        for (const Index i :
             Random(0, "tags").subset(std::ssize(tag.dots), std::lround(share * sample_size)))
            sample.emplace_back(tag.dots[i], &tag);
    }
    double agreement = 0;
    for (const auto& own : sample) {
        const auto nearest = std::ranges::min_element(sample, {}, [&](const auto& other) {
            return &other == &own ? HUGE_VAL : squared_distance(own.first, other.first);
        });
        if (nearest->second == own.second) agreement += 1 / real(std::ssize(sample));
    }
    return agreement - chance > least_kappa * (1 - chance) && tags.size() > 1;
}

Index draw_tags(Drawing& drawing, const Box& box, std::vector<Tag> tags) {
    constexpr double area_for_usual_type = 2000;  // for each tag
    constexpr double longest = 90;
    std::erase_if(tags, [](const Tag& tag) { return tag.dots.empty(); });
    std::ranges::stable_sort(tags, std::greater(), [](const Tag& tag) { return tag.dots.size(); });
    const double size =
        box.width() * box.height() < area_for_usual_type * real(std::ssize(tags)) ? 6 : small_font;
    std::vector<Box> taken;
    std::vector<Label> wanted;
    const auto half_size = [](const Label& label) {
        return Point{label.width() / 2 + 1.5, 0.6 * label.size};
    };
    for (const Tag& tag : tags) {
        const Point at = densest_dot(tag.dots);
        wanted.push_back({tag.text, at, Align::middle, size, longest, false, black, true});
        // No name may stand on a group that is small enough to be hidden by its own.
        const Point half = half_size(wanted.back());
        const auto hidden = std::ranges::count_if(tag.dots, [&](Point dot) {
            return std::abs(dot.x - at.x) < half.x && std::abs(dot.y - at.y) < half.y;
        });
        if (2 * hidden > std::ssize(tag.dots))
            taken.push_back({at.x - 3, at.y - 3, at.x + 3, at.y + 3});
    }
    std::vector<Label> labels;
    for (Label label : wanted) {
        const Point target = label.at;
        const auto place = free_box(target, half_size(label), box, taken);
        if (!place) continue;
        label.at = taken.emplace_back(*place).centre();
        const Point edge{std::clamp(target.x, place->left, place->right),
                         std::clamp(target.y, place->top, place->bottom)};
        if (squared_distance(edge, target) > 5 * 5)
            drawing.add(Line{{edge, target}, {black, 0.35}});
        labels.push_back(label);
    }
    for (const Label& label : labels) drawing.add(label);
    return std::ssize(tags) - std::ssize(labels);
}

}  // namespace latent::plot
