from dpk._trees.tree cimport Tree


cdef Tree convert(object obj)


cdef inline Tree to_tree(object obj):
    return <Tree>obj if type(obj) is Tree else convert(obj)
