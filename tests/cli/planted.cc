/* Leaks from a member of a template. */
#include <cstddef>

namespace shop
{
static void *volatile sink;

template <typename Item> struct Basket {
    __attribute__((noinline)) static void fill(std::size_t count)
    {
        sink = new Item[count]; /* new */
    }
};
} // namespace shop

int main(int argc, char **)
{
    for (int i = 0; i < 3; i++)
        shop::Basket<int>::fill(152 * argc);
    shop::sink = nullptr;
    volatile char area[1 << 12];
    for (volatile char &byte : area)
        byte = 0;
}
