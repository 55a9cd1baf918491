// A stand-in for package:flutter_test. It has no widgets, but reports failures as widget tests do.
import 'package:test/test.dart';

export 'package:test/test.dart' show expect, test;

void testWidgets(String name, Future<void> Function(Object? tester) body) =>
    declared.add((name: name, body: () => body(null), skip: false, widget: true));
