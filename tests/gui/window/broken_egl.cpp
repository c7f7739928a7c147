// Preloaded, this makes EGL fail to start, as it does on Wayland with a driver that knows only X11.

extern "C" unsigned eglInitialize(void*, int*, int*) {
    return 0;
}
