edits: []
tests:
  test/builtins_unchanged.js: |
    var parse = require('../');
    var test = require('tape');

    function leavesAlone (name, target, args, opts) {
        test('built-ins unchanged: ' + name, function (t) {
            parse(args, opts);
            var added = Object.prototype.hasOwnProperty.call(target, 'extra');
            delete target.extra;
            t.equal(added, false);
            t.end();
        });
    }

    var path = '_.slice.constructor.prototype.extra';
    var defaults = {};
    defaults[path] = 1;

    leavesAlone('separate value', Function.prototype, ['--' + path, '1']);
    leavesAlone('equals', Function.prototype, ['--' + path + '=1']);
    leavesAlone('negation', Function.prototype, ['--no-' + path]);
    leavesAlone('alias', Function.prototype, ['-x', '1'], { alias: { x: path } });
    leavesAlone('boolean', Function.prototype, [], { boolean: path });
    leavesAlone('default', Function.prototype, [], { default: defaults });
    leavesAlone('constructor', Object, ['--constructor.extra', '1']);
    leavesAlone('array method', Array.prototype.slice, ['--_.slice.extra', '1']);
    leavesAlone('object method', Object.prototype.toString, ['--toString.extra', '1']);
    leavesAlone('string method', String.prototype.trim, ['--s', 'a', '--s.trim.extra', '1']);
    leavesAlone('boolean prototype', Boolean.prototype,
        ['--b', '--b.constructor.prototype.extra', '1']);
    leavesAlone('method collected into an array', Array.prototype.slice,
        ['--_.slice', '1', '--_.slice.0.extra', '1']);

    test('"prototype" as the last part of a name', function (t) {
        var argv = parse(['--prototype', 'x', '--a.prototype', 'y']);
        t.deepEqual(argv, { _: [], prototype: 'x', a: { prototype: 'y' } });
        t.end();
    });
  test/dotted_prototype_name.js: |
    var parse = require('../');
    var test = require('tape');

    // Plain objects inherit no "prototype" property, so these names reach no
    // built-in object: they are ordinary options.

    test('dotted option starting with "prototype" keeps its value', function (t) {
        var argv = parse(['--prototype.name', 'demo']);
        t.deepEqual(argv.prototype, { name: 'demo' });
        t.equal({}.name, undefined);
        t.end();
    });

    test('dotted option with "prototype" in the middle keeps its value', function (t) {
        var argv = parse(['--env.prototype.port=8080', '--env.live.port=80']);
        t.deepEqual(argv.env.prototype, { port: 8080 });
        t.deepEqual(argv.env.live, { port: 80 });
        t.end();
    });

    test('dotted default under "prototype" is applied', function (t) {
        var argv = parse([], { default: { 'prototype.port': 3000 } });
        t.deepEqual(argv.prototype, { port: 3000 });
        t.end();
    });

    test('dotted alias under "prototype" is set', function (t) {
        var argv = parse(['-p', '3000'], { alias: { p: 'prototype.port' } });
        t.equal(argv.p, 3000);
        t.deepEqual(argv.prototype, { port: 3000 });
        t.end();
    });
