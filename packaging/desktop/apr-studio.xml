<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-adaptive-particle-representation">
    <comment>Adaptive Particle Representation</comment>
    <sub-class-of type="application/x-hdf"/>
    <icon name="apr-studio"/>
    <glob pattern="*.apr" weight="60"/>
  </mime-type>
</mime-info>
