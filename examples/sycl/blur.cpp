// Sharpens an image in three kernels, as a SYCL graph or as plain commands. It prints a hash of the result, and its best time.
//
//   icpx -fsycl -O2 -fp-model=precise -I ../../include blur.cpp -o blur
//   fusec exec -- ./blur graph|eager SIDE
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fusec.h>
#include <string>
#include <sycl/sycl.hpp>

int main(int argc, char **argv) {
  if (argc != 3) {
    std::fputs("usage: blur graph|eager SIDE\n", stderr);
    return 2;
  }
  const bool as_graph = std::string{argv[1]} == "graph";
  const size_t side = std::stoul(argv[2]), pixels = side * side;
  sycl::queue queue{sycl::property::queue::in_order{}};
  float *image = sycl::malloc_shared<float>(pixels, queue), *sharp = sycl::malloc_shared<float>(pixels, queue);
  float *across = sycl::malloc_device<float>(pixels, queue), *blurred = sycl::malloc_device<float>(pixels, queue);
  std::generate_n(image, pixels, [next = 0U]() mutable { return static_cast<float>(next++ * 37 % 256); });

  // Nothing needs these two after a run, so fusec keeps them in registers.
  fusec_mark_internal(across);
  fusec_mark_internal(blurred);

  const auto blur = [&](float *to, const float *from, int dimension) {
    const size_t step = dimension == 0 ? side : 1;
    queue.parallel_for(sycl::range{side, side}, [=](sycl::item<2> pixel) {
      const size_t i = pixel.get_linear_id(), along = dimension == 0 ? pixel[0] : pixel[1];
      to[i] = (from[along > 0 ? i - step : i] + from[along + 1 < side ? i + step : i]) / 4 + from[i] / 2;
    });
  };
  const auto sharpen = [&] {
    blur(across, image, 1);
    blur(blurred, across, 0);
    queue.parallel_for(pixels, [=](sycl::id<1> i) { sharp[i] = 2 * image[i] - blurred[i]; });
  };

  sycl::ext::oneapi::experimental::command_graph graph{queue};
  if (as_graph) {
    graph.begin_recording(queue);
    sharpen();
    graph.end_recording();
  }
  auto executable = graph.finalize(); // fusec compiles here

  std::chrono::duration<double, std::micro> best = std::chrono::hours{1};
  for (int round = 0; round < 20; round++) {
    const auto start = std::chrono::steady_clock::now();
    as_graph ? static_cast<void>(queue.ext_oneapi_graph(executable)) : sharpen();
    queue.wait();
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }

  unsigned hash = 0;
  std::for_each(sharp, sharp + pixels, [&](float value) { hash = hash * 31 + sycl::bit_cast<unsigned>(value); });
  std::printf("{\"hash\": \"%08x\", \"us\": %.0f}\n", hash, best.count());
  for (float *memory : {image, sharp, across, blurred}) {
    sycl::free(memory, queue);
  }
}
