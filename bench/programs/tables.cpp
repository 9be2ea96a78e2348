// Only ever compiled: an indexed table over the standard containers, for TABLE_COUNT row types.
#include <array>

#if TABLE_COUNT > 0
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <unordered_map>
#include <variant>
#include <vector>

template <int Tag> struct Money {
    long cents;
};

template <class Key, class... Columns> class Table
{
  public:
    using Row = std::tuple<Key, Columns...>;

    void insert(Row row)
    {
        auto stored = std::make_shared<Row>(std::move(row));
        by_key[std::get<0>(*stored)] = stored;
        by_name[std::get<1>(*stored)].push_back(stored);
    }

    std::vector<std::shared_ptr<Row>> select(const std::function<bool(const Row &)> &wanted) const
    {
        std::vector<std::shared_ptr<Row>> found;
        for (const auto &[key, row] : by_key)
            if (wanted(*row))
                found.push_back(row);
        std::sort(found.begin(), found.end(),
                  [](const auto &a, const auto &b) { return std::get<1>(*a) < std::get<1>(*b); });
        return found;
    }

  private:
    std::map<Key, std::shared_ptr<Row>> by_key;
    std::unordered_map<std::string, std::vector<std::shared_ptr<Row>>> by_name;
};

template <int Tag> std::size_t exercise(int rows)
{
    using Cell = std::variant<long, std::string, Money<Tag>>;
    Table<int, std::string, Cell> table;
    for (int row = 0; row < rows; row++)
        table.insert({row, std::to_string(row), row % 2 ? Cell{Money<Tag>{row}} : Cell{"none"}});
    auto wide = [](const auto &cell) { return sizeof cell > sizeof(long); };
    return table.select([&](const auto &row) { return std::visit(wide, std::get<2>(row)); })
               .size() +
           exercise<Tag - 1>(rows);
}

template <> std::size_t exercise<0>(int)
{
    return 0;
}

template std::size_t exercise<TABLE_COUNT>(int);
#endif

int checked_digit(const std::array<int, 10> &digits, std::size_t place)
{
    return digits.at(place);
}
