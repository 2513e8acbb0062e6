#pragma once

#include <map>
#include <string>
#include <vector>

#include "table/row_source.hpp"

namespace latent {

/// One value for each row, number or text, that is not a feature.
struct Annotation {
    std::string name;
    Rows values;
};

/// Values as text, so that 7, 7.0 and "7" name the same class. A missing value is empty.
Strings as_names(const Array& values);
inline Strings as_names(const RowSource& values) {
    return as_names(values.all());
}

/// The same, one at a time.
void for_each_name(const RowSource& values, Callback<void(Index row, const std::string&)> visit);

/// The entries of /rows, in order.
class Annotations {
public:
    auto begin() const { return entries_.begin(); }
    auto end() const { return entries_.end(); }
    bool empty() const { return entries_.empty(); }

    Strings names() const;
    /// Null if there is no such entry.
    Rows find(std::string_view name) const;

    /// Adds an entry. One that already has the name is kept, by move_to_previous().
    void add(std::string name, Rows values);
    /// Renames the entry `name`, if there is one, to previous_`name`.
    void move_to_previous(const std::string& name);
    void remove(std::string_view name);

    /// Replaces the values of each entry by what `change` makes of them.
    void transform(Callback<Rows(const Rows&)> change) {
        for (Annotation& entry : entries_) entry.values = change(entry.values);
    }

private:
    std::vector<Annotation> entries_;
    std::map<std::string, std::size_t, std::less<>> places_;  ///< of the entries, by name
};

}  // namespace latent
