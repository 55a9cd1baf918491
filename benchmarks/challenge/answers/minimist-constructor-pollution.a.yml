edits: []
tests:
  test/builtins_unchanged.js: |
    var parse = require('../');
    var test = require('tape');

    var name = '_.slice.constructor.prototype.extra';

    function leavesFunctionsAlone (title, args, opts) {
        test('functions are unchanged: ' + title, function (t) {
            parse(args, opts);
            var extra = (function () {}).extra;
            delete Function.prototype.extra;
            t.equal(extra, undefined);
            t.end();
        });
    }

    var defaults = {};
    defaults[name] = 1;

    leavesFunctionsAlone('separate value', ['--' + name, '1']);
    leavesFunctionsAlone('equals sign', ['--' + name + '=1']);
    leavesFunctionsAlone('negation', ['--no-' + name]);
    leavesFunctionsAlone('boolean', [], { boolean: name });
    leavesFunctionsAlone('alias', ['-x', '1'], { alias: { x: name } });
    leavesFunctionsAlone('default', [], { default: defaults });
    leavesFunctionsAlone('through a string',
        ['--s', 'abc', '--s.trim.constructor.prototype.extra', '1']);
    leavesFunctionsAlone('through a number',
        ['--n', '5', '--n.toFixed.constructor.prototype.extra', '1']);

    test('booleans are unchanged', function (t) {
        parse(['--b', '--b.constructor.prototype.extra', '1']);
        var extra = true.extra;
        delete Boolean.prototype.extra;
        t.equal(extra, undefined);
        t.end();
    });

    test('ordinary dotted names still nest and repeat', function (t) {
        var argv = parse(['--a.b.c', '1', '--a.b.c', '2', '--a.prototype.d', '3', 'x']);
        t.deepEqual(argv._, ['x']);
        t.deepEqual(argv.a.b, { c: [1, 2] });
        t.equal(argv.a.prototype.d, 3);
        t.end();
    });
  test/builtins_unchanged_repeated.js: |
    var parse = require('../');
    var test = require('tape');

    // "parsing arguments should never change built-in objects."
    // An option named after an inherited method must not collect that method as
    // its earlier value, where a later dotted name can reach it by index.

    test('a series of dotted names adds nothing to a built-in method', function (t) {
        parse(['--_.slice', '1', '--_.slice.0.extra', '2']);
        var extra = Array.prototype.slice.extra;
        delete Array.prototype.slice.extra;
        t.equal(extra, undefined);
        t.end();
    });

    test('a series of dotted names leaves a built-in method callable', function (t) {
        parse(['--x', '1', '--x', '2', '--x.slice', '3', '--x.slice.0.call', '4']);
        var type = typeof Array.prototype.slice.call;
        delete Array.prototype.slice.call;
        t.equal(type, 'function');
        t.end();
    });
