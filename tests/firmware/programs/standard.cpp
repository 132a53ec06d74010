// Uses the standard library broadly. It must print on the SoC what it prints on the host.
#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <chrono>
#include <cmath>
#include <complex>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iomanip>
#include <iostream>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <random>
#include <regex>
#include <sstream>
#include <thread>
#include <typeinfo>
#include <unordered_map>
#include <variant>
#include <vector>

namespace {

struct Loud {
    const char *name;
    explicit Loud(const char *name) : name(name) { std::cout << "+" << name << ' '; }
    ~Loud() { std::cout << "-" << name << ' '; }
};
Loud global("global");
__attribute__((init_priority(500))) std::string early = "early";
thread_local std::string own = "thread-local";
// More than the 32 exit handlers that newlib has room for.
template <int N> struct Many : Many<N - 1> {
    Many() { static Loud each("s"); }
};
template <> struct Many<0> {};

struct Shape {
    virtual ~Shape() = default;
};
struct Square : virtual Shape {};
struct Circle : virtual Shape {};
struct alignas(256) Aligned {
    char byte;
};

template <class Error> void expect(const char *what, const std::function<void()> &action) {
    try {
        Loud unwound("frame");
        action();
    } catch (const Error &) {
        std::cout << what << '\n';
    }
}

void containers() {
    std::vector<int> numbers(20);
    std::generate(numbers.begin(), numbers.end(), [random = std::mt19937(1)]() mutable { return random() % 100; });
    std::stable_sort(numbers.begin(), numbers.end());
    std::map<int, std::string> names{{2, "two"}, {1, "one"}};
    std::unordered_map<std::string, int> counts{{"a", 1}};
    std::variant<int, std::string> either = early;
    auto shared = std::make_shared<std::atomic<long long>>(5);
    std::cout << numbers[7] << ' ' << std::accumulate(numbers.begin(), numbers.end(), 0) << names.begin()->second
              << ++counts["a"] << std::get<1>(either) << own << (*shared += 2) << '\n';
}

void text() {
    std::istringstream in("12 2.5e3 ff word");
    int whole = 0, hex = 0;
    double real = 0;
    std::string word;
    in >> whole >> real >> std::hex >> hex >> word;
    std::array<char, 32> digits{};
    std::to_chars(digits.data(), digits.data() + digits.size(), 0.1);
    std::cout << std::setw(6) << whole << std::fixed << std::setprecision(2) << real << hex << word << 1.25L
              << std::defaultfloat << digits.data() << std::to_string(1.5) << std::stod("0.25") << std::stoll("-77")
              << std::regex_replace(word, std::regex("(o)(r)"), "$2$1") << std::round(2.5) << std::log2(8.0f)
              << std::sqrt(std::complex<double>(-4, 0)) << '\n';
}

void files() {
    std::filesystem::create_directory("folder");
    std::ofstream("folder/note") << "first\nsecond\n";
    std::ifstream in("folder/note");
    for (std::string line; std::getline(in, line);) std::cout << line;
    for (const auto &entry : std::filesystem::directory_iterator("folder"))
        std::cout << entry.path().filename() << std::filesystem::file_size(entry);
    std::cout << std::filesystem::remove_all("folder") << std::filesystem::current_path();
    for (std::string word; std::cin >> word;) std::cout << word;
    std::cout << '\n';
}

void exceptions() {
    std::unique_ptr<Shape> shape = std::make_unique<Square>();
    std::cout << !dynamic_cast<Circle *>(shape.get()) << (typeid(*shape) == typeid(Square)) << '\n';
    expect<std::bad_cast>("cast", [&] { (void)dynamic_cast<Circle &>(*shape); });
    expect<std::invalid_argument>("number", [] { std::stoi("x"); });
    expect<std::bad_optional_access>("optional", [] { std::optional<int>().value(); });
    expect<std::bad_alloc>("memory", [] { std::cout << ::operator new(PTRDIFF_MAX - 64); });
    expect<int>("rethrown", [] { std::rethrow_exception(std::make_exception_ptr(1)); });
}

}  // namespace

int main() {
    const auto start = std::chrono::steady_clock::now();
    std::atexit([] { std::cout << "atexit "; });
    Many<40> many;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    containers();
    text();
    files();
    exceptions();
    std::random_device entropy;
    std::cout << reinterpret_cast<uintptr_t>(std::make_unique<Aligned>().get()) % 256
              << (std::chrono::steady_clock::now() - start > std::chrono::milliseconds(20))
              << (entropy() != entropy()) << std::endl;
    return 3;
}
