// Preloaded, this makes GLX offer no configurations, as on some remote displays. Qt aborts on that.

extern "C" void* glXChooseFBConfig(void*, int, const int*, int* count) {
    *count = 0;
    return nullptr;
}

extern "C" void* glXChooseVisual(void*, int, int*) {
    return nullptr;
}
