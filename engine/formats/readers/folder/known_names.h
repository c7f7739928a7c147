#pragma once

#include <array>
#include <string_view>

/// What instruments and people call their files. docs/formats.md lists these for users.
namespace apr::readers::known {

/// Patterns without the extension. The first that fits decides.
inline constexpr auto instrumentPatterns = std::to_array<std::string_view>({
    // Yokogawa CellVoyager and CQ1
    "{s}_T{t}F{s:d}L*A*Z{z}C{c:d}",
    "W{s:d}F{s:d}T{t}Z{z}C{c:d}",
    // Opera and Operetta
    "r{s:d}c{s:d}f{s:d}p{z}*-ch{c:d}sk{t}*",
    "r{s:d}c{s:d}f{s:d}p{z}-ch{c:d}t{t}",
    // Olympus ScanR
    "<{s}>--W{s:d}--P{s:d}--Z{z}--T{t}--{c}",
    // Leica MatrixScreener and Navigator
    "*--L*<--S{s:d}--U{s:d}--V{s:d}>--J{s:d}<--E*><--O*>--X{s:d}--Y{s:d}--T{t}<--Z{z}>--C{c:d}<.ome>",
    "{s}--Stage{s:d}<--t{t}><--Z{z}><--C{c:d}>",
    // ThorImage
    "Chan{c}_{s:d}_{s:d}_{z}_{t}",
    // Nikon NIS-Elements
    "{s}t{t}xy{s:d}<z{z}><c{c:d}>",
    "{s}t{t}z{z}c{c:d}",
    "*Well{s}_Point{s}_*Seq*<_Z{z}><_CH{c:d}>",
    // Micro-Manager 1.4, whose time has nine digits, and 2
    "img_0000{t}_{c}_{z}",
    "img_channel{c:d}_position{s:d}_time{t}_z{z}",
    // Lattice light sheets, with a script and without
    "*Iter_{t}_*<Cam{c}_>ch{c:d}_<CAM{c:d}_>stack{t}_*msecAbs<_{s:d}x_{s:d}y_{s:d}z>*",
    "{s}<_Cam{c}>_ch{c:d}_<CAM{c:d}_>stack{t}_*msecAbs<_{s:d}x_{s:d}y_{s:d}z>*",
    // SmartSPIM, stitched and as tiles
    "Ex_{c}/<{s:d}_{s:d}_>{z}",
    "Ex_{c}/*/{s:d}_{s:d}/<*_*_>{z}",
});

/// For names that are in doubt because they are not all built alike. These are only offered.
inline constexpr auto offeredPatterns = std::to_array<std::string_view>({
    // Development builds of Micro-Manager 2, which leave out a 0
    "img<_channel{c}><_position{s}><_time{t}><_z{z}>",
    // A channel whose name ends in a number, such as Iba1
    "{c}_{z}",
    "{c}_z{z}",
});

/// The words that say what a number counts.
struct Label {
    char letter;
    std::string_view before;
    std::string_view after = {};
};
inline constexpr std::array<Label, 4> labels{{
    {'z', "z zs zpos zslice zindex slice plane section"},
    {'c', "c ch chn chan channel w wave wavelength ex em cam camera", "nm"},
    {'t', "t tp tl tm time timepoint cycle", "ms msec sec min"},
    {'s', "s p pos position point xy series scene stage tile view angle well field fov f m r x y row col"},
}};

/// The number after one of these is part of the name, as in Cy5.
inline constexpr std::string_view numberedDyes = "cy af alexa atto";

/// A file with one of these in its name is no plane that went astray.
inline constexpr std::string_view derivedWords = "preview thumb thumbnail overview max mip projection";

inline constexpr std::string_view channelWords =
    "cy af alexa atto dapi hoechst draq gfp egfp yfp eyfp cfp ecfp bfp rfp mrfp irfp fitc tritc txred "
    "texasred "
    "cherry mcherry tomato tdtomato mscarlet venus phalloidin actin tubulin nuclei nucleus membrane "
    "red green blue farred cyan magenta yellow bf brightfield dic phase trans "
    "cha chb chc chd chana chanb chanc chand cama camb";

} // namespace apr::readers::known
