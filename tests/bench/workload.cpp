// A C++ program to profile: templates that inline deeply, virtual calls, recursion and allocation.
#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <map>
#include <memory>
#include <random>
#include <regex>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace
{

using Random = std::minstd_rand;

struct Expression {
    virtual ~Expression() = default;
    virtual unsigned value() const = 0;
    virtual std::string text() const = 0;
};

class Number : public Expression
{
    unsigned number;

  public:
    explicit Number(unsigned value) : number(value)
    {
    }
    unsigned value() const override
    {
        return number;
    }
    std::string text() const override
    {
        return std::to_string(number);
    }
};

template <typename Operation, char Symbol> class Binary : public Expression
{
    std::unique_ptr<Expression> left, right;

  public:
    Binary(std::unique_ptr<Expression> a, std::unique_ptr<Expression> b)
        : left(std::move(a)), right(std::move(b))
    {
    }
    unsigned value() const override
    {
        return Operation()(left->value(), right->value());
    }
    std::string text() const override
    {
        return "(" + left->text() + Symbol + right->text() + ")";
    }
};

std::unique_ptr<Expression> random_expression(Random &random, unsigned long depth)
{
    if (depth == 0 || random() % 5 == 0)
        return std::make_unique<Number>(random() % 1000);
    auto left = random_expression(random, depth - 1);
    auto right = random_expression(random, depth - 1);
    if (random() % 2)
        return std::make_unique<Binary<std::plus<>, '+'>>(std::move(left), std::move(right));
    return std::make_unique<Binary<std::multiplies<>, '*'>>(std::move(left), std::move(right));
}

// Each instance has container code of its own, as the many types of a large program do.
template <unsigned Variant> size_t index_words(const std::vector<std::string> &words)
{
    // NOLINTBEGIN(misc-non-private-member-variables-in-classes)
    struct Word {
        std::string text;
        size_t place;
        bool operator<(const Word &other) const
        {
            return std::tie(text, place) < std::tie(other.text, other.place);
        }
    };
    // NOLINTEND(misc-non-private-member-variables-in-classes)
    std::vector<Word> list;
    std::unordered_map<std::string, std::vector<Word>> by_prefix;
    for (size_t i = Variant % 3; i < words.size(); i += 2) {
        list.push_back({words[i], i});
        by_prefix[words[i].substr(0, 1 + (Variant % 2))].push_back(list.back());
    }
    std::stable_sort(list.begin(), list.end());
    std::map<Word, std::set<Word>> followers;
    for (size_t i = 1; i < list.size(); i++)
        followers[list[i - 1]].insert(list[i]);
    return followers.size() + by_prefix.size();
}

template <unsigned... Variants>
size_t index_in_all_ways(const std::vector<std::string> &words,
                         std::integer_sequence<unsigned, Variants...> /*variants*/)
{
    return (index_words<Variants>(words) + ...);
}

size_t one_round(Random &random, unsigned long depth)
{
    auto expression = random_expression(random, depth);
    std::string text = expression->text();
    const std::regex pattern("[0-9]+([+*][0-9]{1," + std::to_string(1 + (random() % 3)) + "})?");
    const std::vector<std::string> words(
        std::sregex_token_iterator(text.begin(), text.end(), pattern), {});
    return expression->value() + std::regex_replace(text, pattern, "<$&>").size() +
           index_in_all_ways(words, std::make_integer_sequence<unsigned, 40>());
}

} // namespace

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape)
{
    unsigned long rounds = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 100;
    const unsigned long depth = argc > 2 ? std::strtoul(argv[2], nullptr, 10) : 7;
    Random random(rounds);
    size_t result = 0;
    for (; rounds > 0; rounds--)
        result += one_round(random, depth);
    std::cout << result << '\n';
}
