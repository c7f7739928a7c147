#pragma once

#include "engine/compute/cpu/cpu_backend.h"
#include "engine/cuda/cuda_gpus.h"

#include <QTest>

namespace apr::test {

/// A suite whose every test runs on the CPU and on the first CUDA card, or reports a skip if there is none.
class OnEachBackend : public QObject {
    Q_OBJECT

protected:
    [[nodiscard]] Backend& backend() const { return *m_backend; }

private slots:
    void initTestCase_data() {
        QTest::addColumn<bool>("onGpu");
        QTest::newRow("cpu") << false;
        QTest::newRow("cuda") << true;
    }

    void init() {
        QFETCH_GLOBAL(bool, onGpu);
        if (onGpu && cudaGpus().count() == 0) {
            QSKIP("no CUDA card");
        }
        m_backend = onGpu ? cudaGpus().open(0) : makeCpuBackend();
    }

    void cleanup() { m_backend.reset(); }

private:
    std::unique_ptr<Backend> m_backend;
};

} // namespace apr::test
