// SYCL scenes: sycl SCENE [SIZE]. Each prints a hash of its results, which must be the same under fusec exec.
#include <cstdio>
#include <cstring>
#include <fusec.h>
#include <map>
#include <string>
#include <sycl/sycl.hpp>
#include <vector>

namespace ext = sycl::ext::oneapi::experimental;

namespace {

size_t n = 4096;
unsigned long long digest = 0;
sycl::queue queue{sycl::property::queue::in_order{}};

template <class T> void show(const T *data, size_t count) {
  const auto *bytes = reinterpret_cast<const unsigned char *>(data);
  for (size_t i = 0; i < count * sizeof(T); i++) digest = digest * 1000003 + bytes[i];
}

template <class T> void fetch(const T *data, size_t count) {
  std::vector<T> copy(count);
  queue.copy(data, copy.data(), count).wait();
  show(copy.data(), count);
}

float *numbers(size_t count, sycl::usm::alloc kind = sycl::usm::alloc::shared) {
  std::vector<float> first(count);
  for (size_t i = 0; i < count; i++) first[i] = static_cast<float>(i * 7 % 101) / 8;
  float *memory = sycl::malloc<float>(count, queue, kind);
  queue.copy(first.data(), memory, count).wait();
  return memory;
}

void chain(const float *x, float *t, float *out, float by) {
  queue.parallel_for(n, [=](sycl::id<1> i) { t[i] = x[i] * by; });
  queue.parallel_for(n, [=](sycl::id<1> i) { out[i] = t[i] + x[i]; });
}

// Memory of each kind, pointers into its middle, copies and fills.
void kinds() {
  for (auto kind : {sycl::usm::alloc::device, sycl::usm::alloc::shared, sycl::usm::alloc::host}) {
    float *all = numbers(4 * n, kind);
    queue.fill(all + n, 2.5f, n);
    chain(all, all + 2 * n, all + 3 * n, 3);
    queue.memcpy(all, all + 3 * n, n * sizeof(float));
    queue.wait();
    fetch(all, 4 * n);
    sycl::free(all, queue);
  }
}

// A range of two dimensions, which DPC++ rounds up if the size is odd.
void plane() {
  const size_t rows = n / 2 + 1, columns = 37;
  float *x = numbers(rows * columns), *t = numbers(rows * columns), *out = numbers(rows * columns);
  queue.parallel_for(sycl::range{rows, columns}, [=](sycl::item<2> at) { t[at.get_linear_id()] = x[at.get_linear_id()] + at[0]; });
  queue.parallel_for(sycl::range{rows, columns}, [=](sycl::id<2> at) { out[at[0] * columns + at[1]] = t[at[0] * columns + at[1]] * at[1]; });
  queue.wait();
  show(out, rows * columns);
}

void graph() {
  float *x = numbers(n), *t = numbers(n, sycl::usm::alloc::device), *out = numbers(n);
  fusec_mark_internal(t);
  ext::command_graph recorded{queue.get_context(), queue.get_device()};
  recorded.begin_recording(queue);
  chain(x, t, out, 2);
  chain(out, t, x, 0.25f);
  recorded.end_recording();
  auto executable = recorded.finalize();
  for (int round = 0; round < 3; round++) queue.ext_oneapi_graph(executable);
  queue.wait();
  show(x, n);
}

// A host task divides a graph into two command buffers, and the second needs what the first has put in marked memory.
void tasks() {
  float *x = numbers(n), *t = numbers(n, sycl::usm::alloc::device), *out = numbers(n);
  fusec_mark_internal(t);
  ext::command_graph recorded{queue.get_context(), queue.get_device()};
  recorded.begin_recording(queue);
  chain(x, t, out, 2);
  queue.submit([&](sycl::handler &h) { h.host_task([=] { out[0] = 7; }); });
  chain(t, x, out, 3);
  recorded.end_recording();
  auto executable = recorded.finalize();
  queue.ext_oneapi_graph(executable).wait();
  show(out, n);
}

void accessors() {
  std::vector<float> x(n, 1.5f), out(n);
  {
    sycl::buffer in{x}, result{out};
    sycl::buffer<float> t{n};
    queue.submit([&](sycl::handler &h) {
      sycl::accessor from{in, h, sycl::read_only};
      sycl::accessor to{t, h, sycl::write_only, sycl::no_init};
      h.parallel_for(n, [=](sycl::id<1> i) { to[i] = from[i] * static_cast<float>(i[0]); });
    });
    queue.submit([&](sycl::handler &h) {
      sycl::accessor from{t, h, sycl::read_only};
      sycl::accessor to{result, h, sycl::range{n - 8}, sycl::id{8}};
      h.parallel_for(n - 8, [=](sycl::id<1> i) { to[i] = from[i] + 1; });
    });
  }
  show(out.data(), n);
}

void groups() {
  const size_t size = 64, count = n / size * size;
  float *x = numbers(count), *t = numbers(count), *out = numbers(count);
  queue.parallel_for(count, [=](sycl::id<1> i) { t[i] = x[i] + 1; });
  queue.submit([&](sycl::handler &h) {
    sycl::local_accessor<float> tile{size, h};
    h.parallel_for(sycl::nd_range<1>{count, size}, [=](sycl::nd_item<1> it) {
      tile[it.get_local_id(0)] = t[it.get_global_id(0)];
      sycl::group_barrier(it.get_group());
      out[it.get_global_id(0)] = tile[size - 1 - it.get_local_id(0)];
    });
  });
  queue.wait();
  show(out, count);
}

void reduction() {
  int *t = sycl::malloc_device<int>(n, queue), *sums = sycl::malloc_shared<int>(3, queue);
  queue.memset(sums, 0, 3 * sizeof(int));
  queue.parallel_for(n, [=](sycl::id<1> i) { t[i] = static_cast<int>(i[0] % 13); });
  queue.parallel_for(n, sycl::reduction(sums, sycl::plus<>()), [=](sycl::id<1> i, auto &sum) { sum += t[i]; });
  queue.parallel_for(n, sycl::reduction(sums + 1, sycl::maximum<>()), [=](sycl::id<1> i, auto &most) { most.combine(t[i]); });
  queue.parallel_for(n, [=](sycl::id<1> i) {
    sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>{sums[2]} += t[i];
  });
  queue.wait();
  show(sums, 3);
}

void math() {
  float *x = numbers(n), *t = numbers(n), *out = numbers(n);
  queue.parallel_for(n, [=](sycl::id<1> i) { t[i] = sycl::fmax(sycl::sqrt(x[i]), sycl::floor(x[i] / 3)); });
  queue.parallel_for(n, [=](sycl::id<1> i) {
    const auto down = sycl::vec<float, 1>{t[i] * 9}.convert<int, sycl::rounding_mode::rtn>();
    out[i] = sycl::clamp(static_cast<float>(down[0]), 1.f, 20.f) + static_cast<float>(sycl::min(i[0], size_t{5}));
  });
  queue.wait();
  show(out, n);
}

constexpr sycl::specialization_id<int> step{1};

void constants() {
  float *x = numbers(n), *t = numbers(n), *out = numbers(n);
  for (const int value : {3, 5}) {
    queue.submit([&](sycl::handler &h) {
      h.set_specialization_constant<step>(value);
      h.parallel_for(n, [=](sycl::item<1> i, sycl::kernel_handler k) { t[i] = x[i] * static_cast<float>(k.get_specialization_constant<step>()); });
    });
    chain(t, out, x, 0.5f);
    queue.wait();
    show(x, n);
  }
}

// A kernel reaches memory through a pointer that it loads, which no argument names.
void indirect() {
  float *x = numbers(n), *t = numbers(n), *out = numbers(n);
  float **table = sycl::malloc_shared<float *>(1, queue);
  *table = t;
  chain(x, t, out, 2);
  queue.parallel_for(n, [=](sycl::id<1> i) { (*table)[i] += 1; });
  queue.parallel_for(n, [=, last = n - 1](sycl::id<1> i) { out[i] += (*table)[last - i]; });
  chain(out, t, x, 3);
  queue.wait();
  show(x, n);
}

// The default queue is out of order, and its events say what waits for what.
void unordered() {
  sycl::queue any{queue.get_context(), queue.get_device()};
  float *x = numbers(n), *a = numbers(n), *b = numbers(n), *out = numbers(n);
  auto left = any.parallel_for(n, [=](sycl::id<1> i) { a[i] = x[i] * 2; });
  auto right = any.parallel_for(n, [=](sycl::id<1> i) { b[i] = x[i] + 3; });
  auto both = any.parallel_for(sycl::range{n}, {left, right}, [=](sycl::id<1> i) { out[i] = a[i] - b[i]; });
  any.submit([&](sycl::handler &h) {
       h.depends_on(both);
       h.host_task([=] { show(out, n); });
     }).wait();
}

} // namespace

int main(int argc, char **argv) {
  const std::map<std::string, void (*)()> scenes = {
      {"kinds", kinds},         {"plane", plane}, {"graph", graph},         {"accessors", accessors}, {"groups", groups},
      {"reduction", reduction}, {"math", math},   {"constants", constants}, {"indirect", indirect},   {"unordered", unordered},
      {"tasks", tasks},
  };
  if (argc < 2 || scenes.count(argv[1]) == 0) return 2;
  if (argc > 2) n = std::stoul(argv[2]);
  scenes.at(argv[1])();
  std::printf("%016llx\n", digest);
}
