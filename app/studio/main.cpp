#include "engine/cuda/cuda_gpus.h"
#include "gui/models/qt_text.h"
#include "gui/views/vtk/opengl.h"
#include "gui/window/application.h"
#include "gui/window/main_window.h"

#include <QApplication>
#include <QCommandLineParser>
#include <QStandardPaths>

int main(int argc, char** argv) {
    using namespace apr::gui;
    prepareOpenGl();
    const QApplication application(argc, argv);
    setUpApplication();

    QCommandLineParser parser;
    parser.setApplicationDescription(
        "Tunes and converts microscopy stacks to the Adaptive Particle Representation.");
    parser.addHelpOption();
    parser.addVersionOption();
    parser.addOption({"sample", "Open the generated sample stack."});
    parser.addPositionalArgument("FILE", "A stack or .apr file to open, or several stacks for a batch.",
                                 "[FILE...]");
    // Qt's own list of arguments has lost the bytes of any name that is not UTF-8.
    QStringList arguments;
    std::transform(argv, argv + argc, std::back_inserter(arguments), toText);
    parser.process(arguments);

    MainWindow window(apr::cudaGpus(),
                      toPath(QStandardPaths::writableLocation(QStandardPaths::AppDataLocation)) /
                          "queue.json");
    if (!parser.positionalArguments().empty()) {
        window.opener().openOrBatch(parser.positionalArguments());
    } else if (parser.isSet("sample")) {
        window.opener().openSample();
    }
    window.show();
    return QApplication::exec();
}
