target_sources(apr_engine PRIVATE
    block_pipeline.cpp block_plan.cpp cell_emitter.cpp cell_store.cpp conversion.cpp field_scan.cpp
    field_stage.cpp grid.cpp spool.cpp structure_stage.cpp value_stage.cpp voxel_ring.cpp)
