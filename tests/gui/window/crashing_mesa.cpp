// Preloaded, this crashes the program when it first uses OpenGL, unless it has turned to its own driver.

#include <csignal>
#include <cstdlib>

#include <dlfcn.h>

namespace {

void crashUnlessSoftware() {
    if (std::getenv("__EGL_VENDOR_LIBRARY_FILENAMES") == nullptr) { // NOLINT(concurrency-mt-unsafe)
        std::raise(SIGSEGV);
    }
}

} // namespace

extern "C" void* glXChooseFBConfig(void*, int, const int*, int*) {
    crashUnlessSoftware();
    return nullptr;
}

extern "C" void* eglCreateContext(void* display, void* config, void* shared, const int* attributes) {
    crashUnlessSoftware();
    const auto create = reinterpret_cast<decltype(&eglCreateContext)>(dlsym(RTLD_NEXT, "eglCreateContext"));
    return create(display, config, shared, attributes);
}
