#include "engine/formats/export/export.h"
#include "tests/support/test_apr_files.h"
#include "tests/support/test_volumes.h"

#include <QTemporaryDir>
#include <QTest>
#include <vtkHDFReader.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkUnstructuredGrid.h>

#include <set>

using namespace apr;

/// Reads the export with the class that ParaView uses.
class ParaViewTest : public QObject {
    Q_OBJECT

    static void compare(vtkUnstructuredGrid* grid, const AprFile& file, int time, const char* array,
                        int channel) {
        QVERIFY(grid != nullptr);
        const auto count = static_cast<vtkIdType>(file.particles(0, time).particles->size());
        QCOMPARE(grid->GetNumberOfPoints(), count);
        QCOMPARE(grid->GetNumberOfCells(), count);
        QCOMPARE(grid->GetCell(count - 1)->GetPointId(0), count - 1);
        const std::vector<float> values = test::voxelsAsFloats(*file.volume(channel, time));
        const std::vector<float> levels =
            test::voxelsAsFloats(*file.volume(0, time, ReconstructionMode::Levels));
        const Shape shape = file.description().shape;
        vtkPointData* data = grid->GetPointData();
        for (vtkIdType i = 0; i < count; ++i) {
            const double* point = grid->GetPoint(i);
            const auto index = [&](int axis) {
                return std::lround(point[2 - axis] / *file.description().voxelSizeUm[axis]);
            };
            const std::size_t voxel = (index(0) * shape.y + index(1)) * shape.x + index(2);
            QCOMPARE(data->GetArray(array)->GetTuple1(i), values.at(voxel));
            QCOMPARE(data->GetArray("level")->GetTuple1(i), levels.at(voxel));
            QCOMPARE(data->GetArray("cell_size")->GetTuple1(i),
                     Levels(shape).cellSide(static_cast<int>(levels[voxel])));
        }
    }

private slots:
    void eachParticleIsAVertexAtItsCentre() {
        const QTemporaryDir folder;
        const std::string path = folder.filePath("a.apr").toStdString();
        test::writeApr(path, test::BlobSource({19, 45, 50}, VoxelType::UInt16, 2, 3));
        const AprFile file(path);

        exportApr(file, {path + ".one.vtkhdf", ReconstructionMode::Constant, {1}, {2}});
        const vtkNew<vtkHDFReader> reader;
        reader->SetFileName((path + ".one.vtkhdf").c_str());
        reader->Update();
        compare(vtkUnstructuredGrid::SafeDownCast(reader->GetOutputAsDataSet()), file, 2, "value", 1);

        exportApr(file, {path + ".all.vtkhdf", ReconstructionMode::Constant, {}, {}});
        const vtkNew<vtkHDFReader> series;
        series->SetFileName((path + ".all.vtkhdf").c_str());
        for (int time = 0; time < 3; ++time) {
            series->UpdateTimeStep(1.5 * time);
            compare(vtkUnstructuredGrid::SafeDownCast(series->GetOutputAsDataSet()), file, time, "value_c1",
                    1);
        }
    }

    void aRegionHasTheParticlesThatReachIntoIt() {
        const QTemporaryDir folder;
        const std::string path = folder.filePath("a.apr").toStdString();
        test::writeApr(path, test::BlobSource({19, 45, 50}, VoxelType::UInt16));
        const AprFile file(path);
        ExportRequest request{path + ".vtkhdf", ReconstructionMode::Constant, {}, {}};
        const Box region{{3, 12}, {5, 31}, {17, 44}};
        request.region = region;
        exportApr(file, request);

        const Levels levels(file.description().shape);
        const auto levelOf =
            test::voxelsAsFloats(*cropVolume(file.volume(0, 0, ReconstructionMode::Levels), region));
        std::set<std::array<int, 4>> wanted;
        auto level = levelOf.begin();
        for (int z = region.z.begin; z < region.z.end; ++z) {
            for (int y = region.y.begin; y < region.y.end; ++y) {
                for (int x = region.x.begin; x < region.x.end; ++x) {
                    const int side = levels.cellSide(static_cast<int>(*level++));
                    wanted.insert({side, z / side, y / side, x / side});
                }
            }
        }
        const vtkNew<vtkHDFReader> reader;
        reader->SetFileName(request.output.c_str());
        reader->Update();
        vtkDataSet* grid = reader->GetOutputAsDataSet();
        QCOMPARE(grid->GetNumberOfPoints(), std::ssize(wanted));
        for (vtkIdType i = 0; i < grid->GetNumberOfPoints(); ++i) {
            const auto side = static_cast<int>(grid->GetPointData()->GetArray("cell_size")->GetTuple1(i));
            const auto cell = [&](int axis) {
                return static_cast<int>(grid->GetPoint(i)[2 - axis] / *file.description().voxelSizeUm[axis] +
                                        0.25) /
                       side;
            };
            QCOMPARE(wanted.erase({side, cell(0), cell(1), cell(2)}), 1U);
        }
    }
};

QTEST_GUILESS_MAIN(ParaViewTest)
#include "paraview_test.moc"
